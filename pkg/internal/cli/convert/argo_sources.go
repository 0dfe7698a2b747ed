package convert

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
)

type argoSource struct {
	RepoURL        string         `json:"repoURL"`
	Path           string         `json:"path"`
	Chart          string         `json:"chart"`
	TargetRevision string         `json:"targetRevision"`
	Ref            string         `json:"ref"`
	Name           string         `json:"name"` // It only labels the source in Argo CD's pages.
	Helm           *argoHelm      `json:"helm"`
	Kustomize      *argoKustomize `json:"kustomize"`
	Directory      *argoDirectory `json:"directory"`
}

type argoKustomize struct {
	Namespace string     `json:"namespace"`
	Patches   []v1.Patch `json:"patches"`
}

type argoDirectory struct {
	Recurse bool `json:"recurse"`
}

var argoSourceRules = rules{
	"plugin":                      {Refused, "The manager runs no plugins. Commit or publish what this one renders.", []string{}},
	"tagPrefix":                   {effect: Refused, text: "A range cannot select among tags with a prefix. In a copy of the file, name the whole tag."},
	"helm.version":                {Dropped, "The flag --helm-version decides.", []string{`"v3"`, `""`}},
	"helm.passCredentials":        {effect: Dropped, text: "Credentials go only to the host of the repository."},
	"helm.kubeVersion":            {effect: Held, text: capabilitiesText},
	"helm.apiVersions":            {effect: Held, text: capabilitiesText},
	"helm.skipTests":              {same: anyBoolean},
	"helm.skipSchemaValidation":   {effect: Dropped, text: "The manager always checks values against the chart's schema."},
	"kustomize.namePrefix":        {effect: Refused, text: renamesText},
	"kustomize.nameSuffix":        {effect: Refused, text: renamesText},
	"kustomize.images":            {effect: Held, text: kustomizeText},
	"kustomize.replicas":          {effect: Held, text: kustomizeText},
	"kustomize.commonLabels":      {effect: Held, text: kustomizeText},
	"kustomize.components":        {effect: Held, text: kustomizeText},
	"kustomize.commonAnnotations": {effect: Held, text: kustomizeText},
	"kustomize.patches.path":      {effect: Held, text: kustomizeText},
	"kustomize.version":           {effect: Dropped, text: "The manager has one version of kustomize."},
	"directory.include":           {effect: Held, text: selectionText},
	"directory.exclude":           {effect: Held, text: selectionText},
	"directory.jsonnet":           {effect: Refused, text: "The manager does not evaluate Jsonnet. Commit what it renders."},
}

const (
	capabilitiesText = "The manager renders with the version and the APIs that the cluster has."
	selectionText    = "The manager applies every file of the folder. Add a kustomization that lists those you want."
)

// hasOnlyValues reports whether a source is there only for other sources to take values files from.
func (s argoSource) hasOnlyValues() bool { return s.Ref != "" && s.Path == "" && s.Chart == "" }

func (d *draft) setArgoSource(at string, source argoSource, all []argoSource) {
	repository := strings.TrimSuffix(source.RepoURL, "/")
	isChart := true
	switch {
	case strings.HasPrefix(repository, "oci://"):
		d.setURL(at+".repoURL", repository)
		d.setArgoRegistryRevision(at, source.TargetRevision)
		d.checkArtifact(at, source)
	case source.Chart != "" && !strings.Contains(repository, "://"):
		// Argo CD takes an address without a scheme for a registry.
		d.setURL(at+".repoURL", "oci://"+repository+"/"+source.Chart)
		d.setRegistryVersion(at+".targetRevision", cmp.Or(source.TargetRevision, "*"))
	case source.Chart != "":
		d.setURL(at+".repoURL", repository)
		d.spec.Chart, d.spec.Version = source.Chart, cmp.Or(source.TargetRevision, "*")
	default:
		d.setArgoGit(at, source)
		isChart = d.holdsChart(at, source)
		d.checkArgoFolder(at, source)
	}
	if isChart {
		d.setArgoHelm(at, source, all)
	} else {
		d.setArgoManifests(at, source)
	}
	d.noteArgoCredentials(at, source)
}

// checkArtifact looks for a sign that an OCI artifact is a chart. Argo CD decides by its files, which may be plain manifests.
func (d *draft) checkArtifact(at string, source argoSource) {
	// Only an Application that comes from a cluster, and has one source, has this.
	detected, _, _ := unstructured.NestedString(d.from.content.Object, "status", "sourceType")
	switch {
	case path.Clean(source.Path) != "." || source.Kustomize != nil || source.Directory != nil:
		d.add(Refused, at, "From a registry, only a chart can be converted, whose path is \".\".")
	case source.Helm != nil || source.Chart != "" || detected == "Helm":
	case detected != "":
		d.add(Refused, at, "From a registry, only a chart can be converted, and Argo CD has found the type %s.", detected)
	default:
		d.add(Held, at, "It is taken for a chart, but may be plain manifests, which cannot be converted. If it is a chart, give the source helm: {}.")
	}
}

func (d *draft) setArgoRegistryRevision(at, revision string) {
	switch {
	case strings.HasPrefix(revision, "sha256:"):
		d.spec.ChartURL += "@" + revision
	case isRange(revision):
		d.setRegistryVersion(at+".targetRevision", revision)
	default:
		d.setRegistryTag(cmp.Or(revision, "latest"))
	}
}

// folderHere returns the folder of a source in Git, if the Application is in the same repository.
func (d *draft) folderHere(source argoSource) (dir string, found bool) {
	if !d.from.checkout.isAt(source.RepoURL) {
		return "", false
	}
	dir = d.from.checkout.path(source.Path)
	return dir, localFiles.IsDir(dir)
}

// holdsChart decides as Argo CD does: by the settings, or else by the files of the folder.
func (d *draft) holdsChart(at string, source argoSource) bool {
	dir, found := d.folderHere(source)
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + d.from.content.GetName() + ".yaml"} {
		if found && localFiles.Exists(filepath.Join(dir, name)) {
			d.add(Held, at, "The file %s in its folder overrides these settings. Merge it into a copy of the Application.", name)
		}
	}
	if source.Helm != nil || source.Kustomize != nil || source.Directory != nil {
		return source.Helm != nil
	}
	return found && isChart(dir) && !hasKustomization(dir)
}

// checkSubfolders holds the Operator if it might apply more than Argo CD, which reads subfolders only on request.
func (d *draft) checkSubfolders(at string, source argoSource) {
	const more = "The manager also applies the files in subfolders, which Argo CD does not."
	dir, found := d.folderHere(source)
	switch {
	case source.Kustomize != nil, source.Directory != nil && source.Directory.Recurse, found && hasKustomization(dir):
	case found:
		if paths, _ := walk(dir, never); slices.ContainsFunc(paths, func(path string) bool { return filepath.Dir(path) != dir }) {
			d.add(Held, at+".path", "%s Add a kustomization that lists the files you want.", more)
		}
	case source.Directory != nil:
		d.add(Held, at+".path", "%s Run this in a clone of the repository, or check the plan.", more)
	default:
		d.add(Held, at+".path", "It is taken for plain manifests. %s Run this in a clone of the repository, or give the source helm: {} or kustomize: {}.", more)
	}
}

func (d *draft) setArgoManifests(at string, source argoSource) {
	d.setManifests()
	d.checkSubfolders(at, source)
	d.checkPlainFiles(at, source)
	if source.Kustomize == nil {
		return
	}
	if d.mayBeKustomized(source) {
		d.checkKustomizePatches(at+".kustomize.patches", source.Kustomize.Patches)
	}
	d.spec.Patches = slices.DeleteFunc(source.Kustomize.Patches, func(patch v1.Patch) bool { return patch.Patch == "" })
	if namespace := source.Kustomize.Namespace; namespace != "" {
		d.spec.Namespace = namespace
		d.add(Held, at+".kustomize.namespace", namespacesText)
	}
}

// mayBeKustomized is false only if the clone shows that the manager would build no kustomization.
func (d *draft) mayBeKustomized(source argoSource) bool {
	dir, found := d.folderHere(source)
	if !found || !d.isCheckedOut(source) {
		return true
	}
	paths, err := walk(realPath(dir), hasKustomization)
	return err != nil || slices.ContainsFunc(paths, localFiles.IsDir)
}

// noteArgoCredentials looks for the Secrets in which Argo CD keeps logins, which an Application does not name.
func (d *draft) noteArgoCredentials(at string, source argoSource) {
	if strings.HasPrefix(d.spec.ChartURL, "git+ssh://") {
		d.add(Dropped, at+".repoURL", "Argo CD has the SSH key. Set secretRef to a Secret with the keys identity and known_hosts.")
		return
	}
	for _, secret := range d.in.objects {
		kind := secret.content.GetLabels()["argocd.argoproj.io/secret-type"]
		if kind != "repository" && kind != "repo-creds" {
			continue
		}
		keys, _ := d.in.keysOf(secret.ref())
		own, wanted := repositoryName(string(keys["url"])), repositoryName(source.RepoURL)
		if own != "" && (own == wanted || kind == "repo-creds" && strings.HasPrefix(wanted, own)) && len(keys["password"])+len(keys["tlsClientCertKey"])+len(keys["githubAppPrivateKey"]) > 0 {
			d.add(Dropped, at+".repoURL", "Argo CD logs in with %s. Set secretRef to a Secret of the Operator's own.", secret)
		}
	}
}
