package keystores

import (
	"bytes"
	"crypto/cipher"
	"crypto/des"
	"crypto/sha1"
	"encoding/asn1"
	"encoding/binary"
	"slices"
	"unicode/utf16"
)

// Keys made for Kafka's Java client are mostly encrypted with PBE-SHA1-3DES, as it long read no newer
// scheme. The PKCS12 library has that scheme but does not export it, so this is RFC 7292, appendix B.

var oidTripleDES = asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 12, 1, 3}

const mostIterations = 5_000_000

// decryptTripleDES says whether the key is of this scheme. A wrong password gives bytes that are no key.
func decryptTripleDES(der []byte, password string) (key []byte, matched bool) {
	var info struct {
		Scheme struct {
			ID         asn1.ObjectIdentifier
			Parameters struct {
				Salt       []byte
				Iterations int
			}
		}
		Data []byte
	}
	if _, err := asn1.Unmarshal(der, &info); err != nil || !info.Scheme.ID.Equal(oidTripleDES) {
		return nil, false
	}
	salt, iterations := info.Scheme.Parameters.Salt, info.Scheme.Parameters.Iterations
	if len(info.Data) == 0 || len(info.Data)%des.BlockSize != 0 || iterations < 1 || iterations > mostIterations {
		return nil, false
	}
	const forKey, forIV = 1, 2
	block, err := des.NewTripleDESCipher(derive(forKey, password, salt, iterations, 24))
	if err != nil {
		return nil, false
	}
	key = make([]byte, len(info.Data))
	cipher.NewCBCDecrypter(block, derive(forIV, password, salt, iterations, des.BlockSize)).CryptBlocks(key, info.Data)
	return key[:max(0, len(key)-int(key[len(key)-1]))], true
}

func derive(purpose byte, password string, salt []byte, iterations, size int) []byte {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := append(fillBlocks(salt), fillBlocks(wide)...)
	var output []byte
	for len(output) < size {
		sum := sha1.Sum(append(fillBlocks([]byte{purpose}), input...))
		for range iterations - 1 {
			sum = sha1.Sum(sum[:])
		}
		output = append(output, sum[:]...)

		// Each block of the input, as a big-endian number, grows by the repeated sum and one.
		addend := fillBlocks(sum[:])
		for block := range slices.Chunk(input, sha1.BlockSize) {
			carry := 1
			for i := len(block) - 1; i >= 0; i-- {
				carry += int(block[i]) + int(addend[i])
				block[i], carry = byte(carry), carry>>8
			}
		}
	}
	return output[:size]
}

// fillBlocks repeats a pattern up to the end of the last hash block that it touches.
func fillBlocks(pattern []byte) []byte {
	if len(pattern) == 0 {
		return nil
	}
	size := (len(pattern) + sha1.BlockSize - 1) / sha1.BlockSize * sha1.BlockSize
	return bytes.Repeat(pattern, size/len(pattern)+1)[:size]
}
