# Train Ticket, of Fudan University's software engineering laboratory: the services that a passenger's requests
# reach. Calls, their counts, the statements of each request and the traffic mix are those of the traces that the
# Nezha authors recorded (FSE 2023). One MySQL serves all. Paths are shortened. Times, rates and sizes are ours.
conventions:
  namespace: train-ticket
  image: codewisdom/{service}
  workloads:
    mysql: {image: mysql}
    rabbitmq: {image: rabbitmq}

services:
  ts-gateway-service:
    <<: &java {runtime: java, memory_mb: 2000, memory_used: 0.35, start_s: 60}
    kind: gateway
    code: FilteringWebHandler.handle
    operations:
      POST /travel/trips/left: {rate: 26, cpu_ms: 1.5, calls: [ts-travel-service]}
      POST /travel2/trips/left: {rate: 24, cpu_ms: 1.5, calls: [ts-travel2-service]}
      POST /users/login: {rate: 8, cpu_ms: 1.5, calls: [ts-auth-service]}
      POST /inside_payment: {rate: 8, cpu_ms: 1.5, calls: [ts-inside-payment-service]}
      POST /preserve: {rate: 7, cpu_ms: 1.5, calls: [ts-preserve-service]}
      GET /foods: {rate: 7, cpu_ms: 1.5, calls: [ts-food-service]}
      POST /preserveOther: {rate: 6, cpu_ms: 1.5, calls: [ts-preserve-other-service]}
      GET /execute/collected: {rate: 5, cpu_ms: 1.5, calls: [ts-execute-service]}
      GET /execute/execute: {rate: 5, cpu_ms: 1.5, calls: [{to: ts-execute-service, operation: GET /execute}]}
      GET /cancel: {rate: 4, cpu_ms: 1.5, calls: [ts-cancel-service]}

  ts-auth-service:
    <<: *java
    code: AuthServiceImpl.handle
    operations:
      POST /users/login: {cpu_ms: 7, calls: [{to: mysql, per_request: 5}, ts-verification-code-service]}

  ts-verification-code-service:
    <<: *java
    code: VerificationCodeServiceImpl.handle
    operations:
      GET /verify: {cpu_ms: 7}

  ts-preserve-service:
    <<: *java
    code: PreserveServiceImpl.handle
    operations:
      POST /preserve:
        cpu_ms: 11
        calls:
          - ts-security-service
          - ts-contacts-service
          - {to: ts-travel-service, operation: POST /trip_detail}
          - {to: ts-basic-service, operation: POST /travel, per_request: 0.9}
          - {to: ts-seat-service, operation: POST /seats, per_request: 0.9}
          - {to: ts-order-service, operation: POST /order, per_request: 0.9}
          - {to: ts-assurance-service, per_request: 0.4}
          - {to: ts-food-service, operation: POST /orders, per_request: 0.4}
          - {to: ts-user-service, per_request: 0.8}

  ts-preserve-other-service:
    <<: *java
    code: PreserveOtherServiceImpl.handle
    operations:
      POST /preserveOther:
        cpu_ms: 11
        calls:
          - ts-security-service
          - ts-contacts-service
          - {to: ts-travel2-service, operation: POST /trip_detail, per_request: 0.9}
          - {to: ts-basic-service, operation: POST /travel, per_request: 0.8}
          - {to: ts-seat-service, operation: POST /seats, per_request: 0.7}
          - {to: ts-order-other-service, operation: POST /order, per_request: 0.7}
          - {to: ts-assurance-service, per_request: 0.3}
          - {to: ts-food-service, operation: POST /orders, per_request: 0.3}
          - {to: ts-user-service, per_request: 0.6}

  ts-travel-service:
    <<: *java
    code: TravelServiceImpl.handle
    operations:
      POST /trips/left:
        cpu_ms: 4
        calls:
          - {to: mysql, per_request: 2}
          - {to: ts-basic-service, per_request: 0.9}
          - {to: ts-seat-service, per_request: 3.2}
      POST /trip_detail:
        cpu_ms: 4
        calls:
          - {to: mysql, per_request: 4}
          - {to: ts-basic-service, operation: POST /travel}
          - {to: ts-seat-service, per_request: 2}
      GET /routes:
        cpu_ms: 3
        calls:
          - {to: mysql, per_request: 2}
          - {to: ts-route-service, operation: GET /routes}

  ts-travel2-service:
    <<: *java
    code: Travel2ServiceImpl.handle
    operations:
      POST /trips/left:
        cpu_ms: 4
        calls:
          - {to: mysql, per_request: 2}
          - {to: ts-basic-service, per_request: 0.9}
          - {to: ts-seat-service, per_request: 1.7}
      POST /trip_detail:
        cpu_ms: 4
        calls:
          - {to: mysql, per_request: 4}
          - {to: ts-basic-service, operation: POST /travel}
          - {to: ts-seat-service, per_request: 2}

  ts-basic-service:
    <<: *java
    code: BasicServiceImpl.handle
    operations:
      POST /travels:
        cpu_ms: 5
        calls:
          - ts-station-service
          - ts-train-service
          - ts-route-service
          - ts-price-service
      POST /travel:
        cpu_ms: 5
        calls:
          - {to: ts-station-service, operation: GET /id, per_request: 2}
          - {to: ts-train-service, operation: GET /byName}
          - {to: ts-route-service, operation: GET /routes}
          - {to: ts-price-service, operation: GET /prices}

  ts-seat-service:
    <<: *java
    code: SeatServiceImpl.handle
    operations:
      POST /left_tickets:
        cpu_ms: 4
        calls:
          - {to: ts-order-service, per_request: 0.65}
          - {to: ts-order-other-service, per_request: 0.35}
          - ts-config-service
      POST /seats:
        cpu_ms: 4
        calls:
          - {to: ts-order-service, per_request: 0.6}
          - {to: ts-order-other-service, per_request: 0.4}

  ts-security-service:
    <<: *java
    code: SecurityServiceImpl.handle
    operations:
      GET /securityConfigs:
        cpu_ms: 8
        calls:
          - {to: mysql, per_request: 4}
          - {to: ts-order-service, operation: GET /security}
          - {to: ts-order-other-service, operation: GET /security}

  ts-food-service:
    <<: *java
    code: FoodServiceImpl.handle
    operations:
      GET /foods:
        cpu_ms: 8
        calls:
          - ts-train-food-service
          - {to: ts-travel-service, operation: GET /routes, per_request: 0.9}
          - {to: ts-station-food-service, per_request: 0.9}
      POST /orders: {cpu_ms: 7, calls: [{to: mysql, per_request: 3}, {to: mysql, operation: INSERT},rabbitmq]}

  ts-inside-payment-service:
    <<: *java
    code: InsidePaymentServiceImpl.handle
    operations:
      POST /inside_payment:
        cpu_ms: 9
        calls:
          - {to: mysql, per_request: 3}
          - {to: mysql, operation: INSERT, per_request: 0.8}
          - {to: ts-order-service, operation: GET /order, per_request: 0.6}
          - {to: ts-order-other-service, operation: GET /order, per_request: 0.4}
          - {to: ts-payment-service, per_request: 0.8}
          - {to: ts-order-service, operation: GET /status, per_request: 0.5}
          - {to: ts-order-other-service, operation: GET /status, per_request: 0.3}
      GET /drawback: {cpu_ms: 7, calls: [{to: mysql, per_request: 2}, {to: mysql, operation: INSERT}]}

  ts-execute-service:
    <<: *java
    code: ExecuteServiceImpl.handle
    operations:
      GET /collected:
        cpu_ms: 9
        calls:
          - {to: ts-order-service, operation: GET /order}
          - {to: ts-order-service, operation: GET /status, per_request: 0.6}
          - {to: ts-order-other-service, operation: GET /order, per_request: 0.4}
          - {to: ts-order-other-service, operation: GET /status, per_request: 0.4}
      GET /execute:
        cpu_ms: 8
        calls:
          - {to: ts-order-service, operation: GET /order}
          - {to: ts-order-other-service, operation: GET /order, per_request: 0.4}

  ts-cancel-service:
    <<: *java
    code: CancelServiceImpl.handle
    operations:
      GET /cancel:
        cpu_ms: 10
        calls:
          - {to: ts-order-service, operation: GET /order}
          - {to: ts-order-other-service, operation: GET /order, per_request: 0.3}
          - {to: ts-order-service, operation: POST /order, per_request: 0.7}
          - {to: ts-order-other-service, operation: POST /order, per_request: 0.3}
          - {to: ts-inside-payment-service, operation: GET /drawback}
          - {to: ts-user-service, per_request: 0.7}

  ts-order-service:
    <<: *java
    code: OrderServiceImpl.handle
    operations:
      POST /tickets: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /order: {cpu_ms: 3, calls: [mysql]}
      GET /security: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /status: {cpu_ms: 3, calls: [mysql, {to: mysql, operation: INSERT}]}
      POST /order: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}, {to: mysql, operation: INSERT}]}

  ts-order-other-service:
    <<: *java
    code: OrderOtherServiceImpl.handle
    operations:
      POST /tickets: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /order: {cpu_ms: 3, calls: [mysql]}
      GET /security: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /status: {cpu_ms: 3, calls: [mysql, {to: mysql, operation: INSERT}]}
      POST /order: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}, {to: mysql, operation: INSERT}]}

  ts-station-service:
    <<: *java
    code: StationServiceImpl.handle
    operations:
      POST /idlist: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /id: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}

  ts-train-service:
    <<: *java
    code: TrainServiceImpl.handle
    operations:
      POST /byNames: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /byName: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}

  ts-route-service:
    <<: *java
    code: RouteServiceImpl.handle
    operations:
      POST /byIds: {cpu_ms: 3, calls: [{to: mysql, per_request: 12}]}
      GET /routes: {cpu_ms: 3, calls: [{to: mysql, per_request: 3}]}

  ts-price-service:
    <<: *java
    code: PriceServiceImpl.handle
    operations:
      POST /byRouteIds: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}
      GET /prices: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}

  ts-config-service:
    <<: *java
    code: ConfigServiceImpl.handle
    operations:
      GET /configs: {cpu_ms: 3, calls: [{to: mysql, per_request: 2}]}

  ts-contacts-service:
    <<: *java
    code: ContactsServiceImpl.handle
    operations:
      GET /contacts: {cpu_ms: 7, calls: [mysql]}

  ts-user-service:
    <<: *java
    code: UserServiceImpl.handle
    operations:
      GET /users/id: {cpu_ms: 7, calls: [{to: mysql, per_request: 2}]}

  ts-assurance-service:
    <<: *java
    code: AssuranceServiceImpl.handle
    operations:
      GET /assurances: {cpu_ms: 7, calls: [{to: mysql, per_request: 3}, {to: mysql, operation: INSERT}]}

  ts-payment-service:
    <<: *java
    code: PaymentServiceImpl.handle
    operations:
      POST /payment: {cpu_ms: 7, calls: [{to: mysql, per_request: 3}, {to: mysql, operation: INSERT}]}

  ts-train-food-service:
    <<: *java
    code: TrainFoodServiceImpl.handle
    operations:
      GET /trainfoods: {cpu_ms: 7, calls: [{to: mysql, per_request: 3}]}

  ts-station-food-service:
    <<: *java
    code: StationFoodServiceImpl.handle
    operations:
      POST /stationfoodstores: {cpu_ms: 7, calls: [{to: mysql, per_request: 2}]}

  rabbitmq:
    runtime: rabbitmq
    replicas: 1
    operations:
      publish food_delivery: {cpu_ms: 3, calls: [ts-delivery-service]}

  ts-delivery-service:
    <<: *java
    kind: consumer
    replicas: 1
    code: RabbitReceive.process
    operations:
      consume food_delivery: {cpu_ms: 7, calls: [mysql, {to: mysql, operation: INSERT}]}

  mysql:
    kind: database
    runtime: mysql
    memory_mb: 4096
    threads: 1000
    operations:
      SELECT: {cpu_ms: 0.3}
      INSERT: {cpu_ms: 0.8, wait_ms: 2, writes: true}
