#!/usr/bin/env bash
# Runs one part of Kubernetes, inside the sandbox. `credentials` comes first.
set -euo pipefail
cd /run/node
address=10.200.0.1

case $1 in
  credentials)
    token=$(openssl rand -hex 16)
    echo "$token,admin,admin,system:masters" >tokens.csv
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout tls.key -out ca.crt \
      -subj /CN=sandbox -addext "subjectAltName=IP:$address"
    export KUBECONFIG=kubeconfig
    kubectl config set-cluster sandbox --server="https://$address:6443" --certificate-authority=ca.crt --embed-certs
    kubectl config set-credentials admin --token="$token"
    kubectl config set-context sandbox --cluster=sandbox --user=admin
    kubectl config use-context sandbox
    ;;
  etcd) exec etcd --data-dir=/var/lib/etcd ;;
  containerd) exec containerd --config=containerd.toml ;;
  kube-apiserver)
    exec kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address="$address" \
      --tls-cert-file=ca.crt --tls-private-key-file=tls.key --token-auth-file=tokens.csv \
      --service-cluster-ip-range=10.96.0.0/24 --kubelet-preferred-address-types=InternalIP \
      --service-account-issuer=https://kubernetes.invalid \
      --service-account-key-file=ca.crt --service-account-signing-key-file=tls.key \
      --feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true
    ;;
  kube-controller-manager)
    exec kube-controller-manager --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 \
      --service-account-private-key-file=tls.key --root-ca-file=ca.crt --flex-volume-plugin-dir=/var/lib/volume-plugins
    ;;
  kube-scheduler) exec kube-scheduler --kubeconfig=kubeconfig --leader-elect=false --secure-port=0 ;;
  kubelet) exec kubelet --kubeconfig=kubeconfig --config=kubelet.yaml --node-ip="$address" ;;
  kube-proxy)
    # The zeros leave the machine's connection tracking as it is.
    exec kube-proxy --kubeconfig=kubeconfig --proxy-mode=nftables --feature-gates=KubeletInUserNamespace=true \
      --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0
    ;;
  coredns) exec coredns -conf Corefile ;;
esac
