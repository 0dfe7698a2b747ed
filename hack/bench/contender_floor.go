package main

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/operatormanager/operator-manager/hack/tools"
)

const (
	floorName = "floor"
	// placeholder stands for the release's name, so that the chart is rendered once, off the clock.
	placeholder = "release-name"
)

// floor is the least that any tool must do: one request an object, with no records and no waiting.
type floor struct {
	arena    *arena
	client   dynamic.Interface
	rendered map[chart][]renderedObject
}

type renderedObject struct {
	kind chartKind
	json string
}

func startFloor(_ context.Context, arena *arena) (contender, error) {
	config, err := arena.cluster.ConfigFor(floorName)
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	return &floor{arena: arena, client: client, rendered: map[chart][]renderedObject{}}, err
}

func (f *floor) prepare(ctx context.Context, charts ...chart) (err error) {
	for _, chart := range charts {
		if f.rendered[chart], err = render(ctx, f.arena, chart); err != nil {
			return err
		}
	}
	return nil
}

func render(ctx context.Context, arena *arena, chart chart) ([]renderedObject, error) {
	manifest, err := arena.cluster.Run(ctx, tools.Helm3, "template", placeholder, chart.archive, "--namespace", namespace)
	if err != nil {
		return nil, err
	}
	var objects []renderedObject
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		var header metav1.TypeMeta
		if err := yaml.Unmarshal([]byte(document), &header); err != nil {
			return nil, err
		}
		kind, ok := chartKinds[header.Kind]
		if !ok {
			return nil, fmt.Errorf("the chart renders a %q: add it to chartKinds", header.Kind)
		}
		json, err := yaml.YAMLToJSON([]byte(document))
		if err != nil {
			return nil, err
		}
		objects = append(objects, renderedObject{kind: kind, json: string(json)})
	}
	return objects, nil
}

func (f *floor) deploy(ctx context.Context, releases []release) error {
	options := metav1.PatchOptions{FieldManager: floorName, Force: new(true)}
	return tenAtATime(ctx, releases, func(ctx context.Context, r release) error {
		for _, object := range f.rendered[r.chart] {
			body := strings.ReplaceAll(object.json, placeholder, r.name)
			if _, err := object.kind.in(f.client).Patch(ctx, r.name, types.ApplyPatchType, []byte(body), options); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *floor) uninstall(ctx context.Context, releases []release) error {
	return tenAtATime(ctx, releases, func(ctx context.Context, r release) error {
		for _, kind := range chartKinds {
			if err := kind.in(f.client).Delete(ctx, r.name, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *floor) footprint() footprint { return footprint{user: floorName} }
