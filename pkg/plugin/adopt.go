package plugin

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/display"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
	"github.com/operatormanager/operator-manager/pkg/internal/store/record"
)

const (
	// maxClientSide is the largest archive whose base64 fits in the last-applied-configuration annotation of client-side apply.
	maxClientSide = 190 << 10
	managerChart  = "operator-manager"
	// adoptedSuffix avoids collisions with the names of a chart's own objects, which are often RELEASE-something.
	adoptedSuffix = ".adopted"
)

type adoptOptions struct {
	release, from  string
	everywhere     bool
	output, policy enumFlag
}

func (p *plugin) adopt() *cobra.Command {
	command := &cobra.Command{
		Use:   "adopt [RELEASE]",
		Short: "Print Operator manifests that take over Helm releases",
		Long: `Prints an Operator for one Helm release, or for each in the namespace. It
changes nothing. Values that may be secret go into a Secret: keep it out of Git.

Helm does not record where a chart came from. Without --from, the chart is
rebuilt from the release into a ConfigMap, which a chart with subcharts does
not allow.`,
		Example: `  kubectl operators adopt cert-manager -n cert-manager --deletion-policy Protect | kubectl apply -f -
  kubectl operators adopt -A | kubectl operators plan -f -
  kubectl operators adopt db --from https://charts.example.com`,
		Args:              argCount(0, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	o := &adoptOptions{}
	command.Flags().BoolVarP(&o.everywhere, "all-namespaces", "A", false, "look in all namespaces")
	command.Flags().StringVar(&o.from, "from", "", "the chart's source: a Helm repository, an OCI address, an archive's URL, a local archive or chart folder, or a folder of NAME-VERSION.tgz")
	o.output.bind(command, "output", "o", "the format", asYAML, asJSON)
	o.policy.bind(command, "deletion-policy", "", "the deletionPolicy to write",
		"", string(v1.DeletionProtect), string(v1.DeletionKeepResources), string(v1.DeletionOrphan), string(v1.DeletionDelete))
	command.RunE = func(command *cobra.Command, args []string) error {
		o.release = strings.Join(args, "")
		bundles, err := p.adoptAll(command.Context(), o)
		if len(bundles) == 0 {
			return err
		}
		if o.policy.value == "" {
			p.errOut.Wrap(display.Yellow, "warning: ", "No deletionPolicy is written. With the manager's default, Delete, deleting an Operator destroys "+
				"the instances of its CRDs. To keep them, add --deletion-policy Protect.")
		}
		return errors.Join(p.printBundles(bundles, o.output.value), err)
	}
	return command
}

// adoptAll continues past a release that cannot be adopted, and returns the errors together.
func (p *plugin) adoptAll(ctx context.Context, o *adoptOptions) (bundles []*bundle, err error) {
	namespace, err := p.namespace()
	if err != nil {
		return nil, err
	}
	where := "the namespace " + namespace
	if o.everywhere {
		namespace, where = "", "any namespace"
	}
	session, err := p.openPlanner(ctx)
	if err != nil {
		return nil, err
	}
	defer session.Close()
	heads, err := session.HelmReleases(ctx, namespace)
	if err != nil {
		return nil, err
	}
	taken := sets.New[string]()
	for _, operator := range session.Operators.All() {
		taken.Insert(operator.Name)
	}

	var failures []error
	for _, head := range slices.DeleteFunc(heads, func(head record.Head) bool { return o.release != "" && head.Release != o.release }) {
		b, err := o.bundleOf(ctx, session, head, taken)
		if err != nil {
			failures = append(failures, fmt.Errorf("cannot adopt %s/%s: %w", head.Namespace, head.Release, err))
		} else if b != nil {
			bundles = append(bundles, b)
		}
	}
	if len(bundles)+len(failures) == 0 {
		return nil, fmt.Errorf("%s in %s is without an Operator\nSee: helm list -A", strings.TrimSpace("no Helm release "+o.release), where)
	}
	return bundles, errors.Join(failures...)
}

// bundleOf returns nil for the manager's own release, unless that is asked for by name.
func (o *adoptOptions) bundleOf(ctx context.Context, session *planner.Session, head record.Head, taken sets.Set[string]) (*bundle, error) {
	revision, err := session.LastGoodRevision(ctx, head)
	if err != nil || (o.release == "" && revision.Chart().Name == managerChart) {
		return nil, err
	}
	objects, err := revision.Objects()
	if err != nil {
		return nil, err
	}
	operator := &v1.Operator{ObjectMeta: metav1.ObjectMeta{Name: head.Release}, Spec: v1.OperatorSpec{Namespace: head.Namespace, Adopt: true, DeletionPolicy: v1.DeletionPolicy(o.policy.value)}}
	operator.Spec.HelmVersion = revision.HelmVersion()
	if taken.Has(operator.Name) {
		operator.Name, operator.Spec.Name = strings.TrimRight(fmt.Sprintf("%.63s", head.Release+"."+head.Namespace), "-."), head.Release
	}
	taken.Insert(operator.Name)

	b := &bundle{operator: operator}
	if err := o.setSource(ctx, b, revision); err != nil {
		return nil, err
	}
	return b, b.setValues(operator.Name+"-values"+adoptedSuffix, revision.Values(), manifest.SecretValues(objects...))
}

func (o *adoptOptions) setSource(ctx context.Context, b *bundle, revision *record.Revision) (err error) {
	var (
		archive     []byte
		spec, chart = &b.operator.Spec, revision.Chart()
	)
	address, _, _ := strings.Cut(o.from, "?")
	switch packaged := filepath.Join(o.from, chart.Name+"-"+chart.Version+".tgz"); {
	case o.from == "":
		if archive, err = revision.Archive(); err != nil {
			return fmt.Errorf("%w; say with --from where %s %s is", err, chart.Name, chart.Version)
		}
	case remoteSource.MatchString(o.from):
		spec.ChartURL = o.from
		if strings.HasPrefix(address, "http") && !strings.HasSuffix(address, ".tgz") {
			spec.Chart, spec.Version = chart.Name, chart.Version
		} else if strings.HasPrefix(address, "oci") && !strings.ContainsAny(path.Base(address), ":@") {
			spec.Version = chart.Version
		}
		return nil
	case localFiles.Exists(packaged):
		archive, err = source.ForConfigMap(ctx, packaged, v1.FormatChart)
	case o.release == "" || (localFiles.IsDir(o.from) && !localFiles.Exists(filepath.Join(o.from, "Chart.yaml"))):
		return fmt.Errorf("there is no %s", packaged)
	default:
		archive, err = source.ForConfigMap(ctx, o.from, v1.FormatChart)
	}
	b.setArchive(b.operator.Name+"-chart"+adoptedSuffix, archive)
	return err
}

func (p *plugin) printBundles(bundles []*bundle, format string) error {
	list := metav1.List{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "List"}}
	for _, b := range bundles {
		for _, object := range b.objects() {
			list.Items = append(list.Items, runtime.RawExtension{Object: object})
		}
		if b.chart != nil && len(b.chart.BinaryData[archiveKey]) > maxClientSide {
			p.errOut.Wrap(display.Yellow, "warning: ", "The chart of "+b.operator.Name+" is too large for client-side apply. Use kubectl apply --server-side, or name a URL with --from.")
		}
	}
	if format == asJSON {
		return display.JSON(p.streams.Out, list)
	}
	for _, item := range list.Items {
		fmt.Fprintln(p.streams.Out, "---")
		if err := display.YAML(p.streams.Out, item.Object); err != nil {
			return err
		}
	}
	return nil
}
