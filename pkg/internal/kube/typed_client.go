package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/gentype"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// NewTypedClient returns a client for a cluster-scoped resource, whose types addToScheme registers. It shares the cluster's connections.
func NewTypedClient[T interface {
	runtime.Object
	metav1.Object
}, L runtime.Object](c *Cluster, resource schema.GroupVersionResource, addToScheme func(*runtime.Scheme) error, newObject func() T, newList func() L) (*gentype.ClientWithList[T, L], error) {
	scheme := runtime.NewScheme()
	if err := addToScheme(scheme); err != nil {
		return nil, err
	}
	kind, err := apiutil.GVKForObject(newObject(), scheme)
	if err != nil {
		return nil, err
	}
	client, err := apiutil.RESTClientForGVK(kind, false, false, c.config, serializer.NewCodecFactory(scheme), c.httpClient)
	if err != nil {
		return nil, err
	}
	return gentype.NewClientWithList(resource.Resource, client, runtime.NewParameterCodec(scheme), "", newObject, newList), nil
}
