package sources

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/operatormanager/operator-manager/hack/tools"
	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/test/harness"
)

// withChangedByte changes the gzip header's note of the operating system, so the archive is still a good chart.
func withChangedByte(archive []byte) []byte {
	changed := slices.Clone(archive)
	changed[9] ^= 1
	return changed
}

func read(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return content
}

func TestAPinnedDigest(t *testing.T) {
	c := begin(t)
	archive := c.Archive(plainChart("1.0.0"))
	operator := c.Create("$ID", c.ServeBytes(withChangedByte(archive)), "digest: "+digestOf(archive))
	awaitRefusal(c, operator, v1.ReasonVerificationFailed, digestOf(archive), digestOf(withChangedByte(archive)))

	assert.Equal(t, digestOf(archive), operator.Edit("chartURL: "+c.ServeBytes(archive)).AwaitReady().Status.Chart.Digest)

	operator.Edit("digest: "+digestOf(nil)).Await(v1.StateFailed, v1.ReasonVerificationFailed)
	operator.Edit("digest: null").AwaitRevision(1)
}

func TestAnArchiveMustHaveTheDigestInTheIndex(t *testing.T) {
	c := begin(t)
	repo, archive := newRepository(c, "1.0.0"), c.Archive(plainChart("1.0.0"))
	repo.put("example-1.0.0.tgz", withChangedByte(archive))

	operator := fromRepository(c, "$ID", repo.start(), "*", "interval: 1s")

	awaitRefusal(c, operator, v1.ReasonVerificationFailed, "index gives "+digestOf(archive))
	repo.put("example-1.0.0.tgz", archive)
	operator.AwaitReady()
	operator.Delete()
}

func TestALayerMustHaveTheDigestInTheManifest(t *testing.T) {
	c := begin(t)
	chart := plainChart("1.0.0").With("# $ID, since the registry stores equal layers once")
	pushChart(c, chart)
	require.NoError(t, os.WriteFile(registries.blobPath(digestOf(c.Archive(chart))), withChangedByte(c.Archive(chart)), 0o600))

	awaitRefusal(c, c.Create("$ID", inRegistry(c, registries.open)+":1.0.0", plainHTTP), v1.ReasonVerificationFailed, "its manifest gives")
}

// newKeyring gives the path of a secret keyring, and the public one.
func newKeyring(c *harness.Case) (secretPath, public string) {
	entity, err := openpgp.NewEntity("Publisher", "", "publisher@example.test", nil)
	require.NoError(c.T, err)
	var secretRing, publicRing bytes.Buffer
	require.NoError(c.T, entity.SerializePrivate(&secretRing, nil))
	require.NoError(c.T, entity.Serialize(&publicRing))
	return c.File("secring.gpg", secretRing.Bytes()), publicRing.String()
}

// packageSigned runs `helm package --sign`, and gives the archive's path.
func packageSigned(c *harness.Case, version, keyring string) string {
	dir := c.T.TempDir()
	c.Folder(filepath.Join(dir, "example"), plainChart(version))
	runTool(c, tools.Helm3, dir, "package", "--sign", "--key", "Publisher", "--keyring", keyring, "example")
	return filepath.Join(dir, "example-"+version+".tgz")
}

func TestHelmProvenance(t *testing.T) {
	c := begin(t)
	keyring, trusted := newKeyring(c)
	_, stranger := newKeyring(c)
	setSecret(c, "trusted", map[string]string{"pubring.gpg": trusted, "README": "not a key"})
	setSecret(c, "rotated", map[string]string{"pubring.gpg": stranger})
	const verify = "verify: {provider: helm, secretRef: {name: trusted}}"
	signed := packageSigned(c, "1.0.0", keyring)
	archive, provenance := read(t, signed), read(t, signed+".prov")
	repo := newRepository(c)
	repo.publish("1.0.0", archive, "")
	repo.put("example-1.0.0.tgz.prov", provenance)
	url := repo.start()

	push(c, signed)
	c.Kubectl("create configmap chart -n $ID", "--from-file="+signed, "--from-file="+signed+".prov")
	local := filepath.Join(c.ChartDir, c.ID+".tgz")
	require.NoError(t, os.WriteFile(local, archive, 0o600))
	require.NoError(t, os.WriteFile(local+".prov", provenance, 0o600))
	for name, address := range map[string]string{"url": url + "/example-1.0.0.tgz", "oci": inRegistry(c, registries.open) + ":1.0.0", "configmap": "chart", "local": local} {
		assert.Equal(t, digestOf(archive), c.Create("$ID-"+name, address, plainHTTP, verify).AwaitReady().Status.Chart.Digest, name)
	}

	wrongKey := fromRepository(c, "$ID-key", url, "1.0.0", strings.Replace(verify, "trusted", "rotated", 1))
	awaitRefusal(c, wrongKey, v1.ReasonVerificationFailed, "not signed by a trusted key")
	setSecret(c, "rotated", map[string]string{"old.gpg": stranger, "new.gpg": trusted})
	wrongKey.AwaitReady()

	forged := newRepository(c)
	forged.publish("1.0.0", withChangedByte(archive), "")
	forged.put("example-1.0.0.tgz.prov", provenance)
	forged.publish("2.0.0", archive, "")
	forged.put("example-2.0.0.tgz.prov", provenance)
	forgedURL := forged.start()
	awaitRefusal(c, fromRepository(c, "$ID-byte", forgedURL, "1.0.0", verify), v1.ReasonVerificationFailed, "not the one that was signed")
	awaitRefusal(c, fromRepository(c, "$ID-replayed", forgedURL, "2.0.0", verify), v1.ReasonVerificationFailed, "is for example-1.0.0.tgz")

	following := fromRepository(c, "$ID-following", url, "*", verify, "interval: 1s")
	following.AwaitReady()
	repo.publish("1.1.0", c.Archive(plainChart("1.1.0")), "")
	assert.Equal(t, "1.0.0", following.Await(v1.StateFailed, v1.ReasonVerificationFailed, "no provenance file").Status.Chart.Version)
	following.HasRecords("1 deployed")
	following.Delete()
}

// cosigner signs with a key of its own, and without Sigstore's public services.
type cosigner struct {
	c   *harness.Case
	dir string
}

func newCosigner(c *harness.Case) cosigner {
	s := cosigner{c, c.T.TempDir()}
	s.run("generate-key-pair")
	s.run("signing-config create --out services.json")
	s.run("trusted-root create --out root.json")
	return s
}

func (s cosigner) run(line string) { runTool(s.c, tools.Cosign, s.dir, strings.Fields(line)...) }

func (s cosigner) publicKey() string { return string(read(s.c.T, filepath.Join(s.dir, "cosign.pub"))) }

const (
	inBundle = "--signing-config services.json --trusted-root root.json"
	inLegacy = "--new-bundle-format=false --use-signing-config=false --tlog-upload=false --trusted-root root.json"
)

func (s cosigner) sign(command, format, digest string) {
	s.run(command + " --yes --key cosign.key " + format + " " + strings.TrimPrefix(inRegistry(s.c, registries.open), "oci://") + "@" + digest)
}

func TestCosignSignatures(t *testing.T) {
	for name, format := range map[string]string{"bundle": inBundle, "legacy": inLegacy} {
		t.Run(name, func(t *testing.T) {
			c := begin(t)
			publisher, stranger := newCosigner(c), newCosigner(c)
			signed := pushChart(c, plainChart("1.0.0"))
			publisher.sign("sign", format, signed)
			setSecret(c, "keys", map[string]string{"cosign.pub": stranger.publicKey()})
			fields := []string{plainHTTP, "verify: {provider: cosign, secretRef: {name: keys}}"}
			address := inRegistry(c, registries.open)

			operator := c.Create("$ID", address+":1.0.0", fields...)
			awaitRefusal(c, operator, v1.ReasonVerificationFailed, "not signed by a trusted key")
			setSecret(c, "keys", map[string]string{"keys.pem": stranger.publicKey() + publisher.publicKey()})
			assert.Equal(t, digestOf(c.Archive(plainChart("1.0.0"))), operator.AwaitReady().Status.Chart.Digest)

			changed := push(c, c.File("example.tgz", withChangedByte(c.Archive(plainChart("1.0.0")))))
			operator.Retry().Await(v1.StateFailed, v1.ReasonVerificationFailed, changed, "no cosign signature")
			operator.HasRecords("1 deployed")

			if name == "legacy" {
				copyTag(c, strings.Replace(signed, ":", "-", 1)+".sig", strings.Replace(changed, ":", "-", 1)+".sig")
			} else {
				publisher.sign("attest --type custom --predicate services.json", format, changed)
				operator.Retry().Await(v1.StateFailed, v1.ReasonVerificationFailed, "attestation")
				copyTag(c, strings.Replace(signed, ":", "-", 1), strings.Replace(changed, ":", "-", 1))
			}
			operator.Retry().Await(v1.StateFailed, v1.ReasonVerificationFailed, "signature is for something else")
		})
	}
}
