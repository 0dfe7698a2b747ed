#!/bin/sh
# Asks the three endpoints about an Operator, with kubectl alone.
set -eu
operator=${1:?usage: kubectl.sh OPERATOR}
api=/apis/kubeplus.cloudark.io/v1

kubectl get --raw "$api/explain?kind=Operator.spec.chartURL"
kubectl get --raw "$api/composition?kind=operator&instance=$operator"
kubectl get --raw "$api/history?instance=$operator"
