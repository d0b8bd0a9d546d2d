package main

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/whylag/whylag/internal/auth/secret"
	"github.com/whylag/whylag/internal/cli/units"
	"github.com/whylag/whylag/internal/config"
	"github.com/whylag/whylag/model/opt"
	"github.com/whylag/whylag/model/text"
)

// pathFlag names a file. In the config file, a relative path starts from that file's folder.
type pathFlag struct{ value *string }

func (p pathFlag) Type() string   { return config.PathType }
func (p pathFlag) String() string { return *p.value }

func (p pathFlag) Set(text string) error {
	*p.value = secret.ExpandHome(text)
	return nil
}

const secretUsage = "from a `source`: file:PATH, env:NAME or command:LINE"

// secretFlag says where a secret is kept. It is checked on use, since pflag's errors quote the value.
type secretFlag struct{ value *string }

func (s secretFlag) Type() string   { return config.SecretType }
func (s secretFlag) String() string { return "" }

func (s secretFlag) Set(text string) error {
	*s.value = text
	return nil
}

type durationFlag struct{ value *time.Duration }

func (d durationFlag) Type() string { return "duration" }

func (d durationFlag) String() string {
	if *d.value == 0 {
		return ""
	}
	return text.Style{}.Duration(*d.value)
}

func (d durationFlag) Set(text string) (err error) {
	*d.value, err = units.ParseDuration(text)
	return err
}

type quantityFlag struct{ value *opt.Opt[float64] }

func (q quantityFlag) Type() string { return "number" }

func (q quantityFlag) String() string {
	if !q.value.Known {
		return ""
	}
	return fmt.Sprint(q.value.Value)
}

func (q quantityFlag) Set(text string) error {
	value, err := units.ParseQuantity(text)
	*q.value = opt.Some(value)
	return err
}

// wholeFlag is a whole number with a default. The command says which are in range.
type wholeFlag[N int | int32] struct{ value *N }

func whole[N int | int32](value *N, initial N) wholeFlag[N] {
	*value = initial
	return wholeFlag[N]{value}
}

func (w wholeFlag[N]) Type() string   { return "number" }
func (w wholeFlag[N]) String() string { return fmt.Sprint(*w.value) }

func (w wholeFlag[N]) Set(text string) error {
	digits, negative := strings.CutPrefix(text, "-")
	var count int64
	if err := (countFlag{&count}).Set(digits); err != nil {
		return err
	}
	if count > math.MaxInt32 {
		return fmt.Errorf("write %d or less", math.MaxInt32)
	}
	*w.value = N(count)
	if negative {
		*w.value = -*w.value
	}
	return nil
}

// sizeFlag is a number of bytes within a range, which help puts into words.
type sizeFlag struct {
	value       *int64
	least, most float64
	help        string
}

func (s sizeFlag) Type() string { return "size" }

func (s sizeFlag) String() string {
	return strings.ReplaceAll(text.Style{}.Bytes(float64(*s.value)), " ", "")
}

func (s sizeFlag) Set(text string) error {
	digits, scale := strings.TrimSuffix(strings.ToLower(strings.ReplaceAll(text, " ", "")), "b"), 1.0
	for _, unit := range []struct {
		suffix string
		bytes  float64
	}{{"k", 1e3}, {"m", 1e6}, {"g", 1e9}, {"ki", 1 << 10}, {"mi", 1 << 20}, {"gi", 1 << 30}} {
		if number, found := strings.CutSuffix(digits, unit.suffix); found {
			digits, scale = number, unit.bytes
			break
		}
	}
	number, err := units.ParseQuantity(digits)
	if size := number * scale; err != nil || size < s.least || size > s.most {
		return fmt.Errorf("write a size %s", s.help)
	}
	*s.value = int64(number * scale)
	return nil
}
