#!/usr/bin/env bash
# Makes the certificates and stores in stores/, with the tools that users make theirs with. They
# guard nothing but test servers on loopback.
set -euo pipefail
out=$(cd "$(dirname "$0")" && pwd)/stores
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
touch index
printf '%s\n' '[ca]' default_ca=own '[own]' database=index new_certs_dir=. rand_serial=yes default_md=sha256 \
  policy=any unique_subject=no '[any]' commonName=supplied >ca.cnf

# issue NAME COMMON_NAME ISSUER LAST_YEAR EXTENSION [rsa]
issue() {
  local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256) signer=(-cert "$3.crt")
  [[ ${6:-} ]] && key=(-newkey rsa:2048)
  [[ $1 == "$3" ]] && signer=(-selfsign)
  openssl req -new "${key[@]}" -nodes -subj "/CN=$2" -keyout "$1.key" -out "$1.csr"
  openssl ca -batch -notext -config ca.cnf "${signer[@]}" -keyfile "$3.key" -in "$1.csr" -out "$1.crt" \
    -startdate 20200101000000Z -enddate "${4}0101000000Z" -extfile <(echo "$5")
  cat "$1.key" "$1.crt" >"$1.pem"
}
names=subjectAltName=DNS:localhost,DNS:broker-0.kafka.invalid
issue ca "Test CA" ca 2120 basicConstraints=critical,CA:true
issue other-ca "Other CA" other-ca 2120 basicConstraints=critical,CA:true
issue team-ca "Team CA" ca 2120 basicConstraints=critical,CA:true
issue broker broker ca 2120 $names
issue broker-expired broker ca 2021 $names
issue broker-cn localhost ca 2120 extendedKeyUsage=serverAuth
issue client monitor team-ca 2120 extendedKeyUsage=clientAuth rsa
issue client-expired monitor ca 2021 extendedKeyUsage=clientAuth
issue client-stranger monitor other-ca 2120 extendedKeyUsage=clientAuth
cat team-ca.crt >>client.crt

openssl pkcs8 -topk8 -in client.key -v2 aes-256-cbc -passout pass:key-s3cret -out client-aes.key
openssl pkcs8 -topk8 -in client.key -v1 PBE-SHA1-3DES -passout pass:key-s3cret -out client-3des.key
openssl rsa -in client.key -traditional -aes128 -passout pass:key-s3cret -out client-traditional.key
cat client-3des.key client.crt >client.pem
openssl pkcs12 -export -name client -in client.crt -inkey client.key -passout pass:store-s3cret -out client-openssl.p12
openssl pkcs12 -export -legacy -in client.crt -inkey client.key -passout pass:store-s3cret -out client-legacy.p12

copy=(-importkeystore -srckeystore client-openssl.p12 -srcstorepass store-s3cret -srcalias client -deststorepass store-s3cret)
keytool "${copy[@]}" -destkeystore client.jks -deststoretype JKS -destkeypass key-s3cret
keytool "${copy[@]}" -destkeystore client.p12 -deststoretype PKCS12
for store in client.jks:JKS client.p12:PKCS12 trust.jks:JKS trust.p12:PKCS12; do
  keytool -importcert -noprompt -alias caroot -file ca.crt -keystore "${store%:*}" -storetype "${store#*:}" -storepass store-s3cret
done
cp {ca,other-ca,client}.crt broker*.pem client*.pem client{,-aes,-3des,-traditional}.key ./*.jks ./*.p12 "$out"
chmod 644 "$out"/*
