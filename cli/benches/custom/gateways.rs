//! Gateways with one to four listeners. No two share a host or a certificate.

/// The Gateway with this number, as YAML.
pub fn gateway(number: usize) -> String {
    let listeners: String = (0..=number % 4).map(|place| listener(number, place)).collect();
    let address = format!("  addresses:\n    - type: IPAddress\n      value: 10.1.{}.{}\n", number / 250, number % 250);
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: edge-{number}
  namespace: team-{}
  labels:
    app.kubernetes.io/name: edge-{number}
spec:
  gatewayClassName: class-{}
{}  listeners:
{listeners}",
        number % 40,
        number % 3,
        if number.is_multiple_of(5) { &address } else { "" }
    )
}

fn listener(number: usize, place: usize) -> String {
    let host = format!("      hostname: site-{place}.shop-{number}.example.com\n");
    let rest = match place {
        1 => format!("      port: 80\n      protocol: HTTP\n{host}"),
        3 => format!("      port: {}\n      protocol: TCP\n", 5000 + number % 1000),
        _ => format!(
            "      port: 443
      protocol: HTTPS
{host}      tls:
        mode: Terminate
        certificateRefs:
          - name: site-{place}-shop-{number}
      allowedRoutes:
        namespaces:
          from: All
"
        ),
    };
    format!("    - name: listener-{place}\n{rest}")
}
