package retention

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
)

// sparedForAnnotation is on data that a deletion must leave. Its value is the Operator's UID and the object for which it stays.
const sparedForAnnotation = v1.Group + "/spared-for"

// SparedAnnotations make the deletion of the Operator leave an object, even once the data has gone.
func SparedAnnotations(operator types.UID, data manifest.Ref) map[string]string {
	return map[string]string{sparedForAnnotation: string(operator) + " " + data.String()}
}

// MarkSpared reads what SparedAnnotations have recorded for the Operator.
func (o *Object) MarkSpared(operator types.UID, live metav1.Object) {
	if data, found := strings.CutPrefix(live.GetAnnotations()[sparedForAnnotation], string(operator)+" "); found {
		o.SparedFor = data
	}
}

func whySpared(o *Object) string {
	if o.SparedFor == "" {
		return ""
	}
	return "it was needed for " + o.SparedFor + " when the deletion began"
}

// LastingContents returns the objects for which a Namespace or a volume stays, except for those that are leaving with another
// Operator, themselves or through an owner.
func (d *Decision) LastingContents(o *Object, leaving func(*Object) bool) []*Object {
	held := d.contents[o.Ref]
	if claim := d.byRef[o.BoundClaim]; claim != nil {
		held = []*Object{claim}
	}
	return filter(held, func(data *Object) bool {
		return (data.IsData() || d.keptBy(data) != nil || d.ofAnotherRelease(data)) && d.outlives(data) && !slices.ContainsFunc(append(walk(data, d.owners), data), leaving)
	})
}
