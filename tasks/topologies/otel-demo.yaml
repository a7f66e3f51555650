# The OpenTelemetry demo's shop. Services, languages, ports, calls and the traffic mix are the project's. Its
# telemetry, flag editor and language-model services are left out. Times, rates and sizes are ours.
conventions:
  namespace: otel-demo
  selector: app.kubernetes.io/component
  image: open-telemetry/demo/{service}
  job_label: service_name
  request_counter: ""
  latency_histogram: http_server_request_duration_seconds
  status_label: http_response_status_code
  route_label: http_route
  workloads:
    ad: {port: 9555}
    cart: {port: 7070}
    checkout: {port: 5050}
    currency: {port: 7001}
    email: {port: 6060}
    flagd: {image: open-feature/flagd, port: 8013}
    image-provider: {port: 8081}
    payment: {port: 50051}
    product-catalog: {port: 3550}
    quote: {port: 8090}
    recommendation: {port: 9001}
    shipping: {port: 50050}
    valkey-cart: {image: valkey/valkey}
    astronomy-db: {image: postgres}

services:
  frontend-proxy:
    kind: gateway
    runtime: generic
    threads: 1024
    operations:
      GET /: {rate: 5, cpu_ms: 0.4, calls: [frontend]}
      GET /api/products: {rate: 80, cpu_ms: 0.4, calls: [{to: frontend, operation: GET /api/products}]}
      GET /api/recommendations:
        {rate: 15, cpu_ms: 0.4, calls: [{to: frontend, operation: GET /api/recommendations}]}
      GET /api/data: {rate: 15, cpu_ms: 0.4, calls: [{to: frontend, operation: GET /api/data}]}
      GET /api/cart: {rate: 15, cpu_ms: 0.4, calls: [{to: frontend, operation: GET /api/cart}]}
      POST /api/cart: {rate: 30, cpu_ms: 0.4, calls: [{to: frontend, operation: POST /api/cart}]}
      POST /api/checkout: {rate: 10, cpu_ms: 0.4, calls: [{to: frontend, operation: POST /api/checkout}]}
      GET /images: {rate: 40, cpu_ms: 0.4, calls: [image-provider]}

  frontend:
    runtime: node
    memory_mb: 250
    code: handler (pages/api/products.js)
    operations:
      GET /: {cpu_ms: 6, calls: [{to: currency, operation: GetSupportedCurrencies}]}
      GET /api/products: {cpu_ms: 2, calls: [product-catalog, {to: currency, per_request: 0.3}]}
      GET /api/recommendations: {cpu_ms: 3, calls: [recommendation, {to: product-catalog, per_request: 4}]}
      GET /api/data: {cpu_ms: 2, calls: [ad]}
      GET /api/cart: {cpu_ms: 2, calls: [cart]}
      POST /api/cart: {cpu_ms: 2, calls: [{to: cart, operation: AddItem}, cart]}
      POST /api/checkout: {cpu_ms: 4, calls: [checkout, {to: product-catalog, per_request: 2}]}

  checkout:
    runtime: go
    memory_mb: 64
    code: main.(*checkout).PlaceOrder
    operations:
      PlaceOrder:
        cpu_ms: 4
        calls:
          - &flags {to: flagd, soft: true, timeout_ms: 500}
          - cart
          - {to: product-catalog, per_request: 2}
          - {to: currency, per_request: 3}
          - shipping
          - payment
          - {to: shipping, operation: POST /ship-order}
          - {to: cart, operation: EmptyCart}
          - {to: email, soft: true}
          - {to: kafka, soft: true}

  product-catalog:
    runtime: go
    memory_mb: 64
    code: main.(*productCatalog).GetProduct
    operations:
      GetProduct: {cpu_ms: 0.4, calls: [*flags, astronomy-db]}
      ListProducts: {cpu_ms: 0.8, calls: [astronomy-db]}

  recommendation:
    runtime: python
    memory_mb: 500
    code: RecommendationService.ListRecommendations
    operations:
      ListRecommendations: {cpu_ms: 3, calls: [*flags, {to: product-catalog, operation: ListProducts}]}

  cart:
    runtime: dotnet
    memory_mb: 160
    code: ValkeyCartStore.GetCartAsync
    operations:
      GetCart: {cpu_ms: 0.6, calls: [valkey-cart]}
      AddItem: {cpu_ms: 0.8, calls: [valkey-cart, &save {to: valkey-cart, operation: HMSET cart}]}
      EmptyCart: {cpu_ms: 0.6, calls: [*flags, *save]}

  currency:
    runtime: cpp
    memory_mb: 64
    code: CurrencyService::Convert
    operations:
      Convert: {cpu_ms: 0.5}
      GetSupportedCurrencies: {cpu_ms: 0.3}

  ad:
    runtime: java
    memory_mb: 300
    code: AdService.getAds
    operations:
      GetAds: {cpu_ms: 2.5, calls: [*flags]}

  shipping:
    runtime: generic
    memory_mb: 64
    code: shipping_service::get_quote
    operations:
      POST /get-quote: {cpu_ms: 2, calls: [quote]}
      POST /ship-order: {cpu_ms: 1}

  quote:
    runtime: generic
    memory_mb: 64
    code: calculateQuote (routes.php)
    operations:
      POST /getquote: {cpu_ms: 3}

  payment:
    runtime: node
    memory_mb: 140
    code: charge (charge.js)
    operations:
      Charge: {cpu_ms: 3, calls: [*flags]}

  email:
    runtime: generic
    memory_mb: 100
    code: send_email (email_server.rb)
    operations:
      POST /send_order_confirmation: {cpu_ms: 6}

  image-provider:
    runtime: nginx
    memory_mb: 120
    operations:
      GET /images: {cpu_ms: 0.7}

  flagd:
    runtime: go
    memory_mb: 75
    code: service.(*FlagEvaluationService).ResolveBoolean
    operations:
      ResolveBoolean: {cpu_ms: 0.2}

  kafka:
    kind: broker
    runtime: kafka
    replicas: 1
    memory_mb: 620
    operations:
      produce orders: {cpu_ms: 1.5, wait_ms: 3, writes: true, calls: [accounting, fraud-detection]}

  accounting:
    kind: consumer
    runtime: dotnet
    replicas: 1
    memory_mb: 160
    code: Consumer.ProcessMessage
    operations:
      consume orders: {cpu_ms: 3, calls: [{to: astronomy-db, operation: INSERT INTO orders}]}

  fraud-detection:
    kind: consumer
    runtime: java
    replicas: 1
    memory_mb: 300
    code: MainKt.main
    operations:
      consume orders: {cpu_ms: 3, calls: [*flags]}

  valkey-cart:
    kind: cache
    runtime: redis
    memory_mb: 64
    threads: 1000
    operations:
      HGET cart: {cpu_ms: 0.1}
      HMSET cart: {cpu_ms: 0.12, writes: true}

  astronomy-db:
    kind: database
    runtime: postgres
    memory_mb: 256
    operations:
      SELECT FROM products: {cpu_ms: 0.4}
      INSERT INTO orders: {cpu_ms: 1, wait_ms: 2, writes: true}
