package verify

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	sigstore "github.com/sigstore/sigstore/pkg/signature"
	"github.com/sigstore/sigstore/pkg/signature/dsse"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Signatures from the real helm and cosign are tested in test/sources.

const signedDigest, otherDigest = "sha256:aaaa", "sha256:bbbb"

func TestASecretWithoutKeysListsItsEntries(t *testing.T) {
	data := map[string][]byte{"key": []byte("text")}
	_, err := ParseKeyring(data)
	require.ErrorContains(t, err, "no OpenPGP key, as `gpg --export` writes it, under [key]")
	_, err = ParsePublicKeys(data)
	assert.ErrorContains(t, err, "no PEM public key, such as cosign.pub, under [key]")
}

func FuzzProvenance(f *testing.F) {
	entity, err := openpgp.NewEntity("Publisher", "", "", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	require.NoError(f, err)
	var public, signed bytes.Buffer
	armored, err := armor.Encode(&public, openpgp.PublicKeyType, nil)
	require.NoError(f, err)
	require.NoError(f, entity.Serialize(armored))
	require.NoError(f, armored.Close())
	message, err := clearsign.Encode(&signed, entity.PrivateKey, nil)
	require.NoError(f, err)
	fmt.Fprintf(message, "name: a\n\n...\nfiles:\n  a.tgz: %s\n", signedDigest)
	require.NoError(f, message.Close())
	ring, err := ParseKeyring(map[string][]byte{"key.asc": public.Bytes()})
	require.NoError(f, err)
	good := signed.String()
	require.NoError(f, ring.Verify([]byte(good), "a.tgz", signedDigest))
	require.NoError(f, ring.Verify([]byte(strings.ReplaceAll(good, "\n", "\r\n")), "", signedDigest))

	unsigned := "\n...\nfiles:\n  a.tgz: " + otherDigest + "\n"
	noText := regexp.MustCompile(`(?s)name: a.*?(-----BEGIN)`).ReplaceAllString(good, "$1")
	for _, seed := range []string{good, strings.Replace(good, signedDigest, otherDigest, 1), unsigned + good, good + unsigned, unsigned, noText} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, provenance []byte) {
		require.Error(t, ring.Verify(provenance, "", otherDigest))
		require.Error(t, ring.Verify(provenance, "b.tgz", signedDigest))
		_, _ = ParseKeyring(map[string][]byte{"key": provenance})
	})
}

func FuzzCosign(f *testing.F) {
	signer, private, err := sigstore.NewDefaultECDSASignerVerifier()
	require.NoError(f, err)
	public, err := cryptoutils.MarshalPublicKeyToPEM(private.Public())
	require.NoError(f, err)
	keys, err := ParsePublicKeys(map[string][]byte{"cosign.pub": append([]byte("\ufeff"), public...)})
	require.NoError(f, err)

	statement := func(digest string) string {
		return fmt.Sprintf(`{"predicateType": %q, "subject": [{"digest": {"sha256": %q}}]}`, signPredicate, strings.TrimPrefix(digest, "sha256:"))
	}
	bundleOf := func(payloadType, payload string) string {
		envelope, err := dsse.WrapSigner(signer, payloadType).SignMessage(strings.NewReader(payload))
		require.NoError(f, err)
		return fmt.Sprintf(`{"dsseEnvelope": %s}`, envelope)
	}
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	bundle := bundleOf("application/vnd.in-toto+json", statement(signedDigest))
	check := func(layer Layer, digest string) error {
		parsed, err := ParseSignature(layer, digest)
		if err != nil {
			return err
		}
		return keys.Verify(parsed)
	}
	require.NoError(f, check(Layer{Content: []byte(bundle)}, signedDigest))
	claim := `{"critical": {"image": {"docker-manifest-digest": "` + signedDigest + `"}}}`
	raw, err := signer.SignMessage(strings.NewReader(claim))
	require.NoError(f, err)
	legacy := map[string]string{signatureAnnotation: encode(string(raw))}
	require.NoError(f, check(Layer{Annotations: legacy, Content: []byte(claim)}, signedDigest))

	for _, seed := range []string{
		bundle, claim, "{}", strings.Replace(claim, signedDigest, otherDigest, 1), bundleOf("text/plain", statement(otherDigest)),
		strings.Replace(bundle, encode(statement(signedDigest)), encode(statement(otherDigest)), 1),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		require.Error(t, check(Layer{Content: data}, otherDigest))
		require.Error(t, check(Layer{Annotations: legacy, Content: data}, otherDigest))
		_, _ = ParsePublicKeys(map[string][]byte{"key": data})
	})
}
