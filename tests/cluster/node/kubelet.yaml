apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
# Only the sandbox can reach its port.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
clusterDNS: [10.200.0.1]
clusterDomain: cluster.local
resolvConf: ""
volumePluginDir: /var/lib/volume-plugins
# An image that it deleted could not be pulled again.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 1Mi}
