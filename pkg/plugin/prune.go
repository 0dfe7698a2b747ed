package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/cli-runtime/pkg/resource"
	"sigs.k8s.io/kustomize/api/konfig"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/core/manifest"
	"github.com/operatormanager/operator-manager/pkg/internal/core/ownership"
	"github.com/operatormanager/operator-manager/pkg/internal/release/planner"
)

// pruneOptions select the Operators that a plan treats as deleted if they are missing from its files.
type pruneOptions struct {
	prune, all bool
	selector   string
}

func pruneFlags(command *cobra.Command) *pruneOptions {
	o := &pruneOptions{}
	command.Flags().BoolVar(&o.prune, "prune", false, "also preview the deletion of the selected Operators that the files lack")
	command.Flags().StringVarP(&o.selector, "selector", "l", "", "with --prune: the labels of the Operators that the files are meant to hold")
	command.Flags().BoolVar(&o.all, "all", false, "with --prune: the files are meant to hold all Operators")
	return o
}

// selected returns the selector for the Operators that may be pruned, or nil without --prune.
func (o *pruneOptions) selected() (labels.Selector, error) {
	switch {
	case !o.prune && (o.all || o.selector != ""):
		return nil, errors.New("-l and --all are only for --prune")
	case !o.prune:
		return nil, nil
	case o.all == (o.selector != ""):
		return nil, errors.New("--prune needs either -l SELECTOR or --all")
	default:
		return labels.Parse(o.selector)
	}
}

// operatorsToPrune returns the selected Operators in the cluster that are not among the manifests, sorted by name.
// It leaves out a rendered Operator, unless that has been applied from files too.
func operatorsToPrune(ctx context.Context, session *planner.Session, manifests []*unstructured.Unstructured, selector labels.Selector) (pruned []*v1.Operator, err error) {
	for _, operator := range session.Operators.All() {
		if selector == nil || !selector.Matches(labels.Set(operator.Labels)) ||
			slices.ContainsFunc(manifests, func(object *unstructured.Unstructured) bool { return object.GetName() == operator.Name }) {
			continue
		}
		if isRendered(session, operator) {
			// The session's copy has no managed fields.
			live, err := session.Cluster.Client.Get(ctx, manifest.NewRef(manifest.Operator, "", operator.Name))
			if err != nil {
				return nil, err
			}
			if live == nil || !ownership.AppliedFromFiles(live) {
				continue
			}
		}
		pruned = append(pruned, operator)
	}
	slices.SortFunc(pruned, func(a, b *v1.Operator) int { return cmp.Compare(a.Name, b.Name) })
	return pruned, nil
}

// isRendered reports whether another Operator's chart renders the Operator. One that is kept has no owner reference, only the label.
func isRendered(session *planner.Session, operator *v1.Operator) bool {
	_, parentExists := session.Operators.Get(ownership.HolderOf(operator).Operator)
	return ownership.Referenced(operator) || (parentExists && manifest.Kept(operator))
}

// refuseKustomizations returns an error if a folder that -f names has a kustomization.
func refuseKustomizations(files *resource.FilenameOptions) error {
	for _, root := range files.Filenames {
		// Standard input and a URL cannot be walked, and reading the manifests reports every other error.
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return fs.SkipAll
			case entry.IsDir() && path != root && !files.Recursive:
				return fs.SkipDir
			case slices.Contains(konfig.RecognizedKustomizationFileNames(), entry.Name()):
				return fmt.Errorf("%s decides which of the files are applied, so --prune could miss an Operator that it leaves out; name its folder with -k in place of -f", path)
			default:
				return nil
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
