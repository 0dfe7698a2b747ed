package source

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"helm.sh/helm/v3/pkg/strvals"
	corev1 "k8s.io/api/core/v1"
)

// ForConfigMap gives a local chart as an archive that fits a ConfigMap. A folder is compressed, and an archive keeps its digest.
func ForConfigMap(path string) ([]byte, error) {
	chart, err := Load(path)
	if err != nil {
		return nil, err
	}
	archive := chart.Archive
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if archive, err = compress(archive); err != nil {
			return nil, err
		}
	}
	if len(archive) > corev1.MaxSecretSize {
		return nil, fmt.Errorf("%s takes %d KiB, and a ConfigMap holds 1 MiB: put the chart on a web server or in a registry", path, len(archive)>>10)
	}
	return archive, nil
}

func compress(stored []byte) ([]byte, error) {
	unzipper, err := gzip.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&archive, gzip.BestCompression)
	_, err = io.Copy(zipper, unzipper)
	err = errors.Join(err, zipper.Close())
	return archive.Bytes(), err
}

// Set changes values, which are JSON, as Helm's --set and then its --set-string do.
func Set(values []byte, typed, texts []string) ([]byte, error) {
	tree := map[string]any{}
	if err := json.Unmarshal(values, &tree); err != nil {
		return nil, err
	}
	for _, assignment := range typed {
		if err := strvals.ParseInto(assignment, tree); err != nil {
			return nil, fmt.Errorf("--set: %w; write it as key=value", err)
		}
	}
	for _, assignment := range texts {
		if err := strvals.ParseIntoString(assignment, tree); err != nil {
			return nil, fmt.Errorf("--set-string: %w; write it as key=value", err)
		}
	}
	return json.Marshal(tree)
}
