package apiserver

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/request/headerrequest"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/kubernetes"
)

const (
	// authenticationConfigMap is where the cluster publishes its authorities for aggregated APIs.
	authenticationConfigMap = "extension-apiserver-authentication"
	// verdictTTL is how long the cluster's word on a token or a right is relied on.
	verdictTTL = 10 * time.Second
)

// delegation has the cluster say who a caller is, and what they may do.
type delegation struct {
	authenticator     authenticator.Request
	authorizer        authorizer.Authorizer
	clientCA, proxyCA *dynamiccertificates.ConfigMapCAController
	headers           *headerrequest.RequestHeaderAuthRequestController
}

func newDelegation(client kubernetes.Interface) (d *delegation, err error) {
	d = &delegation{headers: headerrequest.NewRequestHeaderAuthRequestController(authenticationConfigMap, metav1.NamespaceSystem, client,
		"requestheader-username-headers", "requestheader-uid-headers", "requestheader-group-headers",
		"requestheader-extra-headers-prefix", "requestheader-allowed-names")}
	authority := func(key string) (*dynamiccertificates.ConfigMapCAController, error) {
		return dynamiccertificates.NewDynamicCAFromConfigMapController("client-ca", metav1.NamespaceSystem, authenticationConfigMap, key, client)
	}
	if d.clientCA, err = authority("client-ca-file"); err != nil {
		return nil, err
	}
	if d.proxyCA, err = authority("requestheader-client-ca-file"); err != nil {
		return nil, err
	}
	backoff := &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Steps: 3}
	d.authenticator, _, err = authenticatorfactory.DelegatingAuthenticatorConfig{
		TokenAccessReviewClient: client.AuthenticationV1(), TokenAccessReviewTimeout: 10 * time.Second,
		WebhookRetryBackoff: backoff, CacheTTL: verdictTTL,
		ClientCertificateCAContentProvider: d.clientCA,
		RequestHeaderConfig: &authenticatorfactory.RequestHeaderConfig{
			CAContentProvider:   d.proxyCA,
			UsernameHeaders:     headerrequest.StringSliceProviderFunc(d.headers.UsernameHeaders),
			UIDHeaders:          headerrequest.StringSliceProviderFunc(d.headers.UIDHeaders),
			GroupHeaders:        headerrequest.StringSliceProviderFunc(d.headers.GroupHeaders),
			ExtraHeaderPrefixes: headerrequest.StringSliceProviderFunc(d.headers.ExtraHeaderPrefixes),
			AllowedClientNames:  headerrequest.StringSliceProviderFunc(d.headers.AllowedClientNames),
		},
	}.New()
	if err != nil {
		return nil, err
	}
	d.authorizer, err = authorizerfactory.DelegatingAuthorizerConfig{
		SubjectAccessReviewClient: client.AuthorizationV1(), AllowCacheTTL: verdictTTL, DenyCacheTTL: verdictTTL, WebhookRetryBackoff: backoff,
	}.New()
	return d, err
}

// run follows the cluster's authorities until ctx ends.
func (d *delegation) run(ctx context.Context) {
	go d.clientCA.Run(ctx, 1)
	go d.proxyCA.Run(ctx, 1)
	go d.headers.Run(ctx, 1)
}

// awaitFrontProxy returns once requests from the aggregation layer can be authenticated.
func (d *delegation) awaitFrontProxy(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		_, known := d.proxyCA.VerifyOptions()
		return known && len(d.headers.UsernameHeaders()) > 0, nil
	})
	if err != nil {
		return fmt.Errorf("the ConfigMap kube-system/%s cannot be read, or the cluster has no aggregation layer: %w", authenticationConfigMap, err)
	}
	return nil
}

// guard lets through only callers whom the cluster knows and allows the request.
func (d *delegation) guard(handler http.Handler) http.Handler {
	scheme := runtime.NewScheme()
	scheme.AddUnversionedTypes(schema.GroupVersion{Version: "v1"}, &metav1.Status{})
	codecs := serializer.NewCodecFactory(scheme)

	handler = filters.WithAuthorization(handler, d.authorizer, codecs)
	handler = filters.WithAuthentication(handler, authenticator.RequestFunc(d.authenticate), filters.Unauthorized(codecs), nil, nil)
	handler = filters.WithCacheControl(filters.WithWarningRecorder(handler))
	return filters.WithRequestInfo(handler, &request.RequestInfoFactory{APIPrefixes: sets.NewString("apis")})
}

// authenticate also refuses an anonymous caller whom the aggregation layer has let through.
func (d *delegation) authenticate(r *http.Request) (*authenticator.Response, bool, error) {
	response, known, err := d.authenticator.AuthenticateRequest(r)
	if known && response.User.GetName() == user.Anonymous {
		return nil, false, errors.New("the caller is anonymous")
	}
	return response, known, err
}
