apiVersion: v2
name: bench
description: Seven small objects, every one of which changes with the chart's version
version: 1.0.0
