// Command discovery asks the three endpoints about an Operator, with client-go and the current kubeconfig.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	discoveryv1 "github.com/operatormanager/operator-manager/pkg/apis/discovery/v1"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: discovery OPERATOR")
		os.Exit(2)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(ctx context.Context, operator string) error {
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(clientcmd.NewDefaultClientConfigLoadingRules(), nil).ClientConfig()
	if err != nil {
		return err
	}
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	get := func(path string) *rest.Request { return client.RESTClient().Get().AbsPath(path) }

	schema, err := read[discoveryv1.Schema](ctx, get(discoveryv1.ExplainPath).Param("kind", "Operator.spec.chartURL"))
	if err != nil {
		return err
	}
	fmt.Printf("Operator.spec.chartURL is a %s: %q\n", schema.Type, schema.Description)

	trees, err := read[[]discoveryv1.Node](ctx, get(discoveryv1.CompositionPath).Param("kind", "operator").Param("instance", operator))
	if err != nil {
		return err
	}
	printTrees(trees)

	outcomes, err := read[[]discoveryv1.Outcome](ctx, get(discoveryv1.HistoryPath).Param("instance", operator))
	for _, outcome := range outcomes {
		fmt.Println(outcome.Time.UTC().Format(time.RFC3339), outcome.Action, outcome.Outcome, outcome.Chart, outcome.Version)
	}
	return err
}

func read[T any](ctx context.Context, request *rest.Request) (answer T, err error) {
	result := request.Do(ctx)
	// Unlike the error of Raw, this one has the message of the Status.
	if err := result.Error(); err != nil {
		return answer, err
	}
	body, _ := result.Raw()
	err = json.Unmarshal(body, &answer)
	return answer, err
}

func printTrees(nodes []discoveryv1.Node) {
	for _, node := range nodes {
		// Names and states are other people's text, so they are quoted.
		fmt.Printf("%s%s %q %q\n", strings.Repeat("  ", node.Level-1), node.Kind, node.Name, node.Status)
		printTrees(node.Children)
	}
}
