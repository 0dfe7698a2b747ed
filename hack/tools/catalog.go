package tools

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
)

// The names that Path accepts, which are also the names of the links in .tools/bin.
const (
	Etcd                  = "etcd"
	KubeAPIServer         = "kube-apiserver"
	KubeControllerManager = "kube-controller-manager"
	Kubectl               = "kubectl"
	Helm3                 = "helm"
	Helm4                 = "helm4"
	GolangciLint          = "golangci-lint"
	Prometheus            = "prometheus"
	Promtool              = "promtool"
	Cosign                = "cosign"
	Registry              = "registry"
)

// tool says how to recognise a program and where to get it.
type tool struct {
	executable  string         // the program's own file name
	versionArgs []string       // make it print its version
	suitable    *regexp.Regexp // what a copy on PATH must print
	conda       string         // the conda-forge package, as NAME=VERSION
	official    func(goos, goarch string) officialBuild

	// For a program that conda-forge lacks, conda only names the install, and one of these is set.
	debian string // the Debian package that holds it
	module string // the folder of the Go module in this checkout that builds it
}

// officialBuild is a download from a program's makers. The zero value means that they publish none.
type officialBuild struct {
	url     string // the program itself, or a .tar.gz or .zip that holds it
	sumsURL string // its SHA-256, alone or in the format of sha256sum
}

const kubernetesVersion = "1.34.3"

var (
	// serverVersion is that of the control plane. KUBERNETES_VERSION chooses another, such as 1.29.4.
	serverVersion = cmp.Or(os.Getenv("KUBERNETES_VERSION"), kubernetesVersion)
	// StreamedLists is set by STREAMED_LISTS=true, which asks for a control plane that can send a list as a watch.
	StreamedLists = os.Getenv("STREAMED_LISTS") == "true"
)

var catalog = map[string]tool{
	Etcd:                  etcd(),
	KubeAPIServer:         kubernetesServer("kube-apiserver"),
	KubeControllerManager: kubernetesServer("kube-controller-manager"),
	Kubectl: {
		executable:  "kubectl",
		versionArgs: []string{"version", "--client"},
		suitable:    regexp.MustCompile(`(?m)^Client Version: v1\.3[345]\.\d+$`),
		conda:       "kubernetes-client=" + kubernetesVersion,
		official: func(goos, goarch string) officialBuild {
			return kubernetesBuild("kubectl", kubernetesVersion, goos, goarch)
		},
	},
	Helm3: helm("3.19", "0"),
	Helm4: helm("4.2", "0"),
	GolangciLint: {
		executable:  "golangci-lint",
		versionArgs: []string{"version"},
		suitable:    regexp.MustCompile(`version v?2\.12\.2\b`),
		conda:       "golangci-lint=2.12.2",
		official: func(goos, goarch string) officialBuild {
			const prefix = "https://github.com/golangci/golangci-lint/releases/download/v2.12.2/golangci-lint-2.12.2-"
			return officialBuild{url: prefix + goos + "-" + goarch + ".tar.gz", sumsURL: prefix + "checksums.txt"}
		},
	},
	Prometheus: prometheus("prometheus", ""),
	Promtool:   prometheus("promtool", "prometheus"),
	Cosign: {
		executable:  "cosign",
		versionArgs: []string{"version"},
		suitable:    regexp.MustCompile(`GitVersion: +v?3\.0\.\d+`),
		conda:       "cosign=3.0.4",
		official: func(goos, goarch string) officialBuild {
			const release = "https://github.com/sigstore/cosign/releases/download/v3.0.4/"
			return officialBuild{url: release + "cosign-" + goos + "-" + goarch, sumsURL: release + "cosign_checksums.txt"}
		},
	},
	Registry: {
		executable:  "registry",
		versionArgs: []string{"--version"},
		suitable:    regexp.MustCompile(`distribution/v3 v?3\.`),
		conda:       "distribution=3.1.3",
		module:      "hack/tools/registry",
	},
}

func etcd() tool {
	program := tool{executable: "etcd", versionArgs: []string{"--version"}}
	if StreamedLists {
		program.suitable, program.conda, program.module = regexp.MustCompile(`etcd Version: 3\.6\.`), "etcd=3.6.17", "hack/tools/etcd"
	} else {
		program.suitable, program.conda, program.official = regexp.MustCompile(`etcd Version: 3\.(4\.(1[6-9]|[2-9]\d)|[56]\.\d+)\b`), "etcd=3.4.16", etcdBuild
	}
	return program
}

func prometheus(executable, debian string) tool {
	return tool{
		executable:  executable,
		versionArgs: []string{"--version"},
		suitable:    regexp.MustCompile(`, version 2\.(3[4-9]|[45]\d)\.`),
		conda:       executable + "=2.34.0",
		debian:      debian,
		official: func(goos, goarch string) officialBuild {
			const release = "https://github.com/prometheus/prometheus/releases/download/v2.34.0/"
			return officialBuild{url: release + "prometheus-2.34.0." + goos + "-" + goarch + ".tar.gz", sumsURL: release + "sha256sums.txt"}
		},
	}
}

func kubernetesServer(executable string) tool {
	return tool{
		executable:  executable,
		versionArgs: []string{"--version"},
		suitable:    regexp.MustCompile(`Kubernetes v` + regexp.QuoteMeta(strings.TrimRight(serverVersion, "0123456789"))),
		conda:       "kubernetes-server=" + serverVersion,
		official: func(goos, goarch string) officialBuild {
			if goos != "linux" {
				return officialBuild{}
			}
			return kubernetesBuild(executable, serverVersion, goos, goarch)
		},
	}
}

func kubernetesBuild(executable, version, goos, goarch string) officialBuild {
	url := fmt.Sprintf("https://dl.k8s.io/release/v%s/bin/%s/%s/%s", version, goos, goarch, executable)
	return officialBuild{url: url, sumsURL: url + ".sha256"}
}

// etcdBuild is newer than conda-forge's etcd, because 3.4 does not support Arm.
func etcdBuild(goos, goarch string) officialBuild {
	const release = "https://github.com/etcd-io/etcd/releases/download/v3.5.21/"
	extension := ".tar.gz"
	if goos == "darwin" {
		extension = ".zip"
	}
	return officialBuild{url: release + "etcd-v3.5.21-" + goos + "-" + goarch + extension, sumsURL: release + "SHA256SUMS"}
}

func helm(minor, patch string) tool {
	version := minor + "." + patch
	return tool{
		executable:  "helm",
		versionArgs: []string{"version", "--short"},
		suitable:    regexp.MustCompile(`(?m)^v` + regexp.QuoteMeta(minor) + `\.\d+`),
		conda:       "kubernetes-helm=" + version,
		official: func(goos, goarch string) officialBuild {
			url := fmt.Sprintf("https://get.helm.sh/helm-v%s-%s-%s.tar.gz", version, goos, goarch)
			return officialBuild{url: url, sumsURL: url + ".sha256sum"}
		},
	}
}

// HasAdmissionPolicies reports whether the control plane serves ValidatingAdmissionPolicy, which became stable in 1.30.
func HasAdmissionPolicies() bool {
	return version.MustParseGeneric(serverVersion).AtLeast(version.MajorMinor(1, 30))
}
