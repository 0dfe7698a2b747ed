#!/bin/sh
# Asks the three endpoints about an Operator, with curl. URL is that of `kubectl proxy`, of the cluster or of a manager.
# The last two need further options for curl: --cacert FILE --oauth2-bearer TOKEN.
set -eu
usage="usage: curl.sh URL OPERATOR [CURL OPTION...]"
api=${1:?$usage}/apis/kubeplus.cloudark.io/v1
operator=${2:?$usage}
shift 2

curl -sS --fail-with-body "$@" "$api/explain?kind=Operator.spec.chartURL"
curl -sS --fail-with-body "$@" "$api/composition?kind=operator&instance=$operator"
curl -sS --fail-with-body "$@" "$api/history?instance=$operator"
