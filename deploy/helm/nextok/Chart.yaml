apiVersion: v2
name: nextok
description: An inference server for transformers
type: application
version: 0.1.0
appVersion: 0.1.0
