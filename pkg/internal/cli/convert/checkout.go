package convert

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// bootstrapSource is the name that Flux's installers give to the repository from which a cluster is run.
const bootstrapSource = "flux-system"

var (
	remoteURL = regexp.MustCompile(`(?m)^\s*url\s*=\s*(\S+)`)
	// scpAddress is Git's short form of an SSH address.
	scpAddress = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.+)$`)
)

// checkout is the working tree of the repository that holds the files. The paths in Flux Kustomizations and Argo CD
// Applications start at its root.
type checkout struct {
	root  string
	isGit bool
	urls  []string
	// sources are the URLs of its Flux sources, by kind and name. They are read when first needed.
	sources map[string][]string
	// knownRefs are listed when first needed.
	knownRefs cloneRefs
}

// checkoutOf returns the Git working tree that holds a folder. Outside of one, the folder is the root.
func (d *disk) checkoutOf(dir, givenURL string) *checkout {
	root := dir
	for !localFiles.Exists(filepath.Join(root, ".git")) {
		if root == filepath.Dir(root) {
			root = dir
			break
		}
		root = filepath.Dir(root)
	}
	if d.checkouts[root] == nil {
		c := &checkout{root: root, isGit: localFiles.Exists(filepath.Join(root, ".git"))}
		if givenURL != "" {
			c.urls = append(c.urls, givenURL)
		}
		config, _ := os.ReadFile(filepath.Join(root, ".git", "config")) // Without it, there are no remotes.
		for _, match := range remoteURL.FindAllSubmatch(config, -1) {
			c.urls = append(c.urls, string(match[1]))
		}
		d.checkouts[root] = c
	}
	return d.checkouts[root]
}

// isAt reports whether a URL names this repository, over any protocol.
func (c *checkout) isAt(address string) bool {
	return c != nil && slices.ContainsFunc(c.urls, func(own string) bool { return repositoryName(own) == repositoryName(address) })
}

func repositoryName(address string) string {
	parsed, err := url.Parse(withScheme(address))
	if err != nil {
		return address
	}
	return strings.ToLower(parsed.Hostname() + strings.TrimSuffix(strings.TrimSuffix(parsed.Path, "/"), ".git"))
}

func withScheme(address string) string { return scpAddress.ReplaceAllString(address, "ssh://$1/$2") }

// path returns the place of a path of the repository, which cannot lead above its root.
func (c *checkout) path(inRepository string) string {
	return filepath.Join(c.root, filepath.Clean("/"+inRepository))
}

// isSource reports whether a Flux source, which has a folder that exists here too, stands for this repository.
func (c *checkout) isSource(files *disk, source fluxReference, dir string) bool {
	if c.sources == nil {
		c.sources = map[string][]string{}
		paths, _ := walk(c.root, never) // A folder that cannot be read is reported if it is to be converted.
		for _, path := range paths {
			for _, content := range files.file(path).contents {
				if address, _, _ := unstructured.NestedString(content.Object, "spec", "url"); address != "" {
					key := content.GetKind() + "/" + content.GetName()
					c.sources[key] = append(c.sources[key], address)
				}
			}
		}
	}
	addresses := c.sources[source.Kind+"/"+source.Name]
	switch {
	case source.Name == bootstrapSource, slices.ContainsFunc(addresses, c.isAt):
		return true
	case dir == c.root:
		return false // Every repository has a root.
	case len(addresses) == 0:
		return true // Whatever installed Flux has made the source.
	default:
		return len(c.urls) == 0 && files.holdsGitOps(dir)
	}
}
