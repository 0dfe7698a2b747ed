package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/source"
	"github.com/operatormanager/operator-manager/pkg/internal/chart/values"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/display"
	"github.com/operatormanager/operator-manager/pkg/internal/core/cause"
	"github.com/operatormanager/operator-manager/pkg/internal/kube"
)

type installOptions struct {
	files, set, setString      []string
	chart, version             string
	git                        v1.GitSource
	format                     enumFlag
	plainHTTP, upgrade         bool
	approval                   enumFlag
	approvalGiven, formatGiven bool
}

func (p *plugin) install() *cobra.Command {
	command := &cobra.Command{
		Use:   "install NAME SOURCE",
		Short: "Create an Operator from a URL, or from a local archive or folder",
		Long: `Creates an Operator whose release is in the namespace of -n. SOURCE is the URL
of an archive, a Helm repository, an OCI chart or a Git repository. A local file
or folder is uploaded as a ConfigMap, and values that may be secret go into a
Secret. Both are deleted with the Operator.`,
		Example: `  kubectl operators install sample ./chart -n sample --set replicas=2 --wait
  kubectl operators install db https://example.com --chart db --version 1.x
  kubectl operators install db git+https://example.com/platform --path charts/db
  kubectl operators install crds ./crds.yaml --format Manifests
  kubectl operators install sample ./chart --upgrade --approval Manual`,
		Args: argCount(2, 2),
	}
	o, flags := &installOptions{}, command.Flags()
	flags.StringArrayVarP(&o.files, "values", "f", nil, "a values file, or - for standard input; later ones win")
	flags.StringArrayVar(&o.set, "set", nil, "values as key=value, as Helm takes them")
	flags.StringArrayVar(&o.setString, "set-string", nil, "the same, but always as strings")
	flags.StringVar(&o.chart, "chart", "", "the chart's name in a Helm repository")
	flags.StringVar(&o.version, "version", "", "a version or range, for a repository, an OCI address or Git tags")
	flags.StringVar(&o.git.Ref, "ref", "", "a Git branch, tag or commit")
	flags.StringVar(&o.git.Path, "path", "", "the chart's folder in a Git repository")
	o.format.bind(command, "format", "", "what the source holds", string(v1.FormatChart), string(v1.FormatManifests))
	flags.BoolVar(&o.plainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	flags.BoolVar(&o.upgrade, "upgrade", false, "if the Operator exists, change its source, and replace its values if any are given")
	o.approval.bind(command, "approval", "", "whether changes wait for approve", string(v1.ApprovalAutomatic), string(v1.ApprovalManual))
	w := waitFlags(command, false, "is ready")
	command.RunE = func(command *cobra.Command, args []string) error {
		o.approvalGiven, o.formatGiven = flags.Changed("approval"), flags.Changed("format")
		return p.runInstall(command.Context(), args[0], args[1], o, w)
	}
	return command
}

func (p *plugin) runInstall(ctx context.Context, name, from string, o *installOptions, w *waitOptions) error {
	c, err := p.connect(ctx)
	if err != nil {
		return err
	}
	operator, err := c.operators.Get(ctx, name, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err) && !kube.IsAPIMissing(err):
		operator = &v1.Operator{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if operator.Spec.Namespace, err = p.namespace(); err != nil {
			return err
		}
	case err != nil:
		return err
	case !o.upgrade:
		return fmt.Errorf("the Operator %s exists; to change its source or values, add --upgrade", name)
	case *p.flags.Namespace != "" && *p.flags.Namespace != operator.Spec.Namespace:
		return fmt.Errorf("the release of %s is in the namespace %s, and cannot move: leave -n out", name, operator.Spec.Namespace)
	}
	verb := "Updated"
	if operator.UID == "" {
		verb = "Created"
	}

	b, err := p.buildBundle(ctx, operator, from, o)
	if err != nil {
		return err
	}
	if operator, err = upload(ctx, c, b); err != nil {
		return err
	}
	p.out.Line(display.Plain, "%s Operator %s, in the namespace %s.", verb, name, operator.Spec.Namespace)
	if !w.enabled {
		p.out.Line(display.Plain, "To see how it goes: kubectl operators status %s", name)
		return nil
	}
	if err := p.awaitReady(ctx, c.operators, operator, w, always); err != nil {
		return err
	}
	if err := p.showNotes(ctx, operator); err != nil {
		p.errOut.Wrap(display.Yellow, "warning: ", "Cannot read the chart's notes: "+err.Error())
	}
	return nil
}

// buildBundle applies the command line to the Operator. Uploaded objects get new names, so that a single write of the Operator
// changes its chart and its values together.
func (p *plugin) buildBundle(ctx context.Context, operator *v1.Operator, from string, o *installOptions) (*bundle, error) {
	b, spec := &bundle{operator: operator}, &operator.Spec
	spec.ChartURL, spec.Chart, spec.Version, spec.PlainHTTP = from, o.chart, o.version, o.plainHTTP
	if spec.Git = nil; o.git != (v1.GitSource{}) {
		spec.Git = &o.git
	}
	if o.formatGiven {
		spec.Format = v1.Format(o.format.value)
	}
	if o.approvalGiven {
		spec.Approval = v1.Approval(o.approval.value)
	}
	if !remoteSource.MatchString(from) {
		if !localFiles.Exists(from) {
			return nil, fmt.Errorf("%s is no local archive or folder, and no URL that starts with https://, oci://, git+https://, git+ssh:// or configmap://", from)
		}
		archive, err := source.ForConfigMap(ctx, from, spec.Format)
		if err != nil {
			return nil, err
		}
		b.setArchive(uploadName(operator.Name+"-chart"), archive)
	}
	if len(o.files)+len(o.set)+len(o.setString) == 0 {
		return b, nil
	}
	merged, err := p.mergeValues(o)
	if err != nil {
		return nil, err
	}
	secret := operator.Name + "-values"
	spec.ValuesFrom = slices.DeleteFunc(spec.ValuesFrom, func(from v1.ValuesReference) bool { return isPluginsSecret(from, secret) })
	return b, b.setValues(uploadName(secret), merged, nil)
}

func (p *plugin) mergeValues(o *installOptions) ([]byte, error) {
	var layers []values.Layer
	for _, file := range o.files {
		read := os.ReadFile
		if file == "-" {
			read = func(string) ([]byte, error) { return io.ReadAll(p.streams.In) }
		}
		text, err := read(file)
		if err != nil {
			return nil, err
		}
		layers = append(layers, values.Layer{Origin: file, Text: text, Secret: true})
	}
	merged, err := values.Merge(layers)
	if c := cause.From(err); c != nil {
		return nil, errors.New(c.Message(nil))
	} else if err != nil {
		return nil, err
	}
	for _, file := range merged.Ignored {
		p.errOut.Wrap(display.Yellow, "warning: ", file+" has a second YAML document, which is ignored, as in Helm 3. Give each document as a file of its own.")
	}
	return source.Set(merged.JSON, o.set, o.setString)
}
