global:
  scrape_interval: 5s
  evaluation_interval: 15s

# Written at start-up: see compose.yaml.
rule_files: [/tmp/rules.yaml]

scrape_configs:
  - job_name: barricade
    static_configs:
      - targets: [node-a:9464, node-b:9464]
        # As on Kubernetes, where it tells one installation from another.
        labels: {namespace: barricade}
