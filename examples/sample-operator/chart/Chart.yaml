apiVersion: v2
name: sample-operator
description: A small operator that keeps the pods that each PodSet asks for
type: application
version: 0.1.0
appVersion: dev
