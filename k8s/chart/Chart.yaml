apiVersion: v2
name: barricade
description: Online 1v1 Quoridor, served by identical nodes on one Redis
type: application
version: 0.2.0
appVersion: 0.2.0
kubeVersion: ">=1.30.0-0"
