package source

import (
	"errors"
	"fmt"
	"path/filepath"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/manifest"
)

// SecretValues gives the Secrets from which the Operator reads values.
func SecretValues(operator *v1.Operator) (refs []manifest.Ref) {
	for _, from := range operator.Spec.ValuesFrom {
		if ref := valuesRef(operator, from); ref.GroupKind() == manifest.Secret {
			refs = append(refs, ref)
		}
	}
	return refs
}

// IsLocal says whether the chart is on the manager's own disk.
func IsLocal(spec *v1.OperatorSpec) bool { return parseAddress(spec).path != "" }

// Load reads an archive, or packs a folder, as the manager does. It is for a path that a person names on their own machine.
func Load(path string) (Chart, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return Chart{}, err
	}
	data, err := readInside(filepath.Dir(path), filepath.Base(path), DefaultMaxArchive)
	switch {
	case errors.Is(err, errFolderTooLarge):
		return Chart{}, fmt.Errorf("%s is larger than the limit of %s for a chart", path, DefaultMaxArchive)
	case err != nil:
		return Chart{}, err
	case !isGzip(data):
		return Chart{}, fmt.Errorf("%s is not a chart archive: name a chart's folder, or the .tgz file that `helm package` makes", path)
	}
	return Chart{Digest: digestOf(data), Archive: data}, nil
}
