apiVersion: v2
name: widgets
description: The kind whose instances the composition scenario makes.
version: 1.0.0
