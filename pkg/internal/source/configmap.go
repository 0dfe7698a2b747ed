package source

import (
	"context"
	"fmt"
	"maps"
	"slices"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cause"
)

func (r *Reader) fromConfigMap(ctx context.Context, address address, live bool) (Chart, error) {
	ref := address.configMap
	data, err := r.options.Objects.Read(ctx, ref, live)
	if err != nil {
		return Chart{}, err
	}
	command := fmt.Sprintf("kubectl create configmap %s -n %s --from-file=CHART.tgz", ref.Name, ref.Namespace)
	if data == nil {
		return Chart{}, cause.New(v1.ReasonSourceNotFound, "%s, which spec.chartURL names, does not exist. Create it with: %s", ref, command)
	}
	keys := slices.Sorted(maps.Keys(data))
	candidates := keys
	if address.key != "" {
		if _, found := data[address.key]; !found {
			return Chart{}, cause.New(v1.ReasonSourceNotFound, "%s has no key %s, only [%s]. Add it, or correct spec.chartURL.", ref, address.key, cause.List(keys))
		}
		candidates = []string{address.key}
	}

	archives := slices.DeleteFunc(slices.Clone(candidates), func(key string) bool { return !isGzip(data[key]) })
	if len(archives) == 1 {
		return chartOf(data[archives[0]]), nil
	}
	unusable := Chart{Digest: chartOf(fmt.Append(nil, keys, archives)).Digest}
	if len(archives) == 0 {
		return unusable, cause.New(v1.ReasonInvalidChart, "%s holds no chart archive under the keys [%s]. Make it with: %s", ref, cause.List(candidates), command)
	}
	return unusable, cause.New(v1.ReasonInvalidChart, "%s holds several archives: %s. Pick one with chartURL: configmap://%s/%s/%s",
		ref, cause.List(archives), ref.Namespace, ref.Name, archives[0])
}
