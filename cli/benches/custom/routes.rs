//! HTTPRoutes as a platform's teams write them. No two share a host, a path or a backend, and their rules vary.

const TEAMS: [&str; 7] = ["billing", "catalog", "checkout", "identity", "search", "shipping", "support"];
const NOUNS: [&str; 11] = [
    "accounts", "baskets", "coupons", "events", "images", "invoices", "orders", "prices", "reviews", "tokens", "users",
];

/// The route with this number, as YAML.
pub fn route(number: usize) -> String {
    let team = TEAMS[number % TEAMS.len()];
    let name = format!("{}-{number}", NOUNS[number % NOUNS.len()]);
    let mut parents =
        format!("    - name: {team}-{}\n      namespace: gateways\n      sectionName: https\n", number % 40);
    let mut hosts = format!("    - {name}.{team}.example.com\n");
    if number.is_multiple_of(4) {
        parents += &format!("    - name: internal-{}\n      namespace: gateways\n", number % 13);
        hosts += &format!("    - {name}.internal.example.net\n");
    }
    let rules: String = (0..1 + number % 3).map(|place| rule(&name, number / 3 + 5 * place)).collect();
    format!(
        "---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {name}
  namespace: {team}
  labels:
    app.kubernetes.io/name: {name}
    app.kubernetes.io/part-of: {team}
spec:
  parentRefs:
{parents}  hostnames:
{hosts}  rules:
{rules}"
    )
}

fn rule(name: &str, variety: usize) -> String {
    let noun = NOUNS[variety % NOUNS.len()];
    let path_type = if variety % 8 == 7 { "Exact" } else { "PathPrefix" };
    let matches = format!(
        "    - matches:
        - path:
            type: {path_type}
            value: /api/v{}/{name}/{noun}
",
        1 + variety % 3
    );
    let port = 8000 + variety % 900;
    let backend = format!("      backendRefs:\n        - name: {name}-{noun}\n          port: {port}\n");
    let rest = match variety % 8 {
        0 => format!(
            "          headers:
            - name: x-tenant
              value: tenant-{variety}
{backend}"
        ),
        1 => format!(
            "      filters:
        - type: RequestHeaderModifier
          requestHeaderModifier:
            set:
              - name: x-forwarded-prefix
                value: /{name}
{backend}"
        ),
        2 => format!(
            "      filters:
        - type: URLRewrite
          urlRewrite:
            path:
              type: ReplacePrefixMatch
              replacePrefixMatch: /{noun}/{variety}
{backend}"
        ),
        3 => {
            let canary = 1 + variety % 49;
            format!(
                "{backend}          weight: {}
        - name: {name}-canary
          port: {port}
          weight: {canary}
",
                100 - canary
            )
        }
        4 => format!(
            "{backend}      timeouts:
        request: {}s
        backendRequest: {}ms
",
            5 + variety % 55,
            100 + variety % 4000
        ),
        7 => format!(
            "      filters:
        - type: RequestRedirect
          requestRedirect:
            hostname: {name}.example.org
            statusCode: 301
"
        ),
        _ => backend,
    };
    matches + &rest
}
