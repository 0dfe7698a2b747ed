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
	client   dynamic.Interface
	rendered map[chart][]renderedObject
}

type renderedObject struct {
	kind chartKind
	json string
}

func startFloor(ctx context.Context, arena *arena) (contender, error) {
	config, err := arena.cluster.ConfigFor(floorName)
	if err != nil {
		return nil, err
	}
	started := &floor{rendered: map[chart][]renderedObject{}}
	if started.client, err = dynamic.NewForConfig(config); err != nil {
		return nil, err
	}
	for _, chart := range []chart{arena.older, arena.newer} {
		if started.rendered[chart], err = render(ctx, arena, chart); err != nil {
			return nil, err
		}
	}
	return started, nil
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

func (f *floor) install(ctx context.Context, releases []string, chart chart) error {
	options := metav1.PatchOptions{FieldManager: floorName, Force: new(true)}
	return tenAtATime(ctx, releases, func(ctx context.Context, release string) error {
		for _, object := range f.rendered[chart] {
			body := strings.ReplaceAll(object.json, placeholder, release)
			if _, err := object.kind.in(f.client).Patch(ctx, release, types.ApplyPatchType, []byte(body), options); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *floor) upgrade(ctx context.Context, releases []string, chart chart) error {
	return f.install(ctx, releases, chart)
}

func (f *floor) uninstall(ctx context.Context, releases []string) error {
	return tenAtATime(ctx, releases, func(ctx context.Context, release string) error {
		for _, kind := range chartKinds {
			if err := kind.in(f.client).Delete(ctx, release, metav1.DeleteOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f *floor) footprint() footprint { return footprint{user: floorName} }
