package plugin

import (
	"errors"

	"github.com/spf13/cobra"

	v1 "github.com/operatormanager/operator-manager/pkg/apis/operator/v1"
	"github.com/operatormanager/operator-manager/pkg/internal/cli/convert"
	"github.com/operatormanager/operator-manager/pkg/internal/core/crd/compat"
	"github.com/operatormanager/operator-manager/pkg/internal/store/crdinstall"
)

func (p *plugin) convert() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert -f PATH",
		Short: "Print Operator manifests that take over from Flux or Argo CD",
		Long: `Prints an Operator for each Flux HelmRelease and Argo CD Application, with
adopt: true and deletionPolicy: Protect. It needs no cluster, and changes
nothing. A folder is read as Flux would apply it, with its kustomizations.

Each setting that is not carried over is named on standard error, and the exit
code is then 1. It is one of:

  dropped  The Operator deploys the same objects without it.
  held     The objects might differ, so the Operator has approval: Manual.
  refused  No Operator is written, since it would not adopt the same release.`,
		Example: `  kubectl operators convert -f clusters/production > operators.yaml
  kubectl operators convert -f release.yaml -f repository.yaml -n databases
  kubectl get applications.argoproj.io -A -o yaml | kubectl operators convert -f -`,
		Args:              argCount(0, 0),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	var (
		options             convert.Options
		output, helmVersion enumFlag
	)
	flags := command.Flags()
	flags.StringArrayVarP(&options.Paths, "filename", "f", nil, "a file or folder, or - for standard input; may be repeated")
	flags.StringVar(&options.RepositoryURL, "repo-url", "", "the URL by which the files name their own repository, if that is not one of its Git remotes")
	flags.StringVar(&options.Destination, "destination", "", "the name or server of the Argo CD cluster to write Operators for, if not Argo CD's own")
	flags.BoolVar(&options.RecordsMoved, "records-moved", false, "the Helm records of each HelmRelease have been moved to its target namespace")
	helmVersion.bind(command, "helm-version", "", "the Helm that renders the charts now, which is 3 before Flux 2.8 and Argo CD 3.5", "4", "3")
	output.bind(command, "output", "o", "the format", asYAML, asJSON)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if len(options.Paths) == 0 {
			return usageError(command, errors.New("name a file or folder with -f"))
		}
		definition, err := crdinstall.OperatorDefinition()
		if err != nil {
			return err
		}
		options.Stdin, options.Namespace = p.streams.In, *p.flags.Namespace
		options.HelmVersion = map[string]int32{"3": 3, "4": 4}[helmVersion.value]
		options.Schema = compat.NewSchema(definition, v1.GroupVersion.Version)
		conversions, err := convert.Convert(command.Context(), options)
		if err != nil {
			return err
		}
		return p.printConversions(conversions, output.value)
	}
	return command
}

func (p *plugin) printConversions(conversions []convert.Conversion, format string) error {
	if len(conversions) == 0 {
		return errors.New("the files have no HelmRelease and no Application\nIf a chart or a controller generates them, pipe them in: kubectl get KINDS -A -o yaml | kubectl operators convert -f -")
	}
	var (
		bundles    []*bundle
		incomplete error
	)
	for _, conversion := range conversions {
		if conversion.Operator != nil {
			bundles = append(bundles, &bundle{operator: conversion.Operator})
		}
		if conversion.Effect() != convert.Noted {
			incomplete = errors.New("not everything was carried over")
		}
	}
	err := p.printBundles(bundles, format)
	convert.Report(p.errOut, conversions)
	return errors.Join(err, incomplete)
}
