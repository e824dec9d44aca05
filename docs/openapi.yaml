openapi: 3.0.3
info:
  title: Firn
  version: "1"
  description: >-
    Unique 64-bit IDs. IDs and marks are strings, because a JavaScript number is exact only up to 2^53.
    The issuing token is needed only if the server has --token. The admin routes need --admin-token;
    without one they answer only on a loopback listener. Every reply, and those of /healthz and /readyz,
    names the server's ID space in the header Firn-Space.
  license: {name: MIT}
servers:
  - url: /
paths:
  /v1/snowflake:
    parameters: [{$ref: "#/components/parameters/Count"}]
    get:
      operationId: getSnowflakeIDs
      summary: Take snowflake IDs
      security: [{}, {token: []}]
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
    post:
      operationId: postSnowflakeIDs
      summary: The same as GET but never merged or cached on the way
      security: [{}, {token: []}]
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/segment/{key}:
    parameters:
      - {name: key, in: path, required: true, description: Percent-encoded., schema: {$ref: "#/components/schemas/KeyName"}}
      - {$ref: "#/components/parameters/Count"}
    get:
      operationId: getSegmentIDs
      summary: Take a key's next IDs
      security: [{}, {token: []}]
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
    post:
      operationId: postSegmentIDs
      summary: The same as GET but never merged or cached on the way
      security: [{}, {token: []}]
      responses:
        "200": {$ref: "#/components/responses/IDs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/inspect/{id}:
    get:
      operationId: inspectID
      summary: Decode an ID
      security: []
      parameters:
        - {name: id, in: path, required: true, description: "Any number below 2^64, or other text that holds one ID.", schema: {type: string, maxLength: 2048}}
        - {$ref: "#/components/parameters/Layout"}
      responses:
        "200":
          description: The ID's time and fields.
          content: {application/json: {schema: {$ref: "#/components/schemas/Inspection"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Other"}
  /v1/inspect:
    get:
      operationId: inspectText
      summary: Decode an ID as a person pasted it
      security: []
      parameters:
        - {name: id, in: query, required: true, description: "Text that holds one ID, such as a link.", schema: {type: string, maxLength: 2048}}
        - {$ref: "#/components/parameters/Layout"}
      responses:
        "200":
          description: The ID's time and fields.
          content: {application/json: {schema: {$ref: "#/components/schemas/Inspection"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/status:
    get:
      operationId: getStatus
      summary: This server's state, without a call to the store
      security: [{}, {adminToken: []}]
      responses:
        "200":
          description: The state, whether ready or not.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys:
    get:
      operationId: listKeys
      summary: One page of the keys, halted ones first and then by name
      security: [{}, {adminToken: []}]
      parameters:
        - {name: search, in: query, description: Part of a name in any letter case., schema: {type: string}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
      responses:
        "200":
          description: The page.
          content: {application/json: {schema: {$ref: "#/components/schemas/KeyPage"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
    post:
      operationId: createKey
      summary: Create a key
      security: [{}, {adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [key]
              properties:
                key: {$ref: "#/components/schemas/KeyName"}
                start: {allOf: [{$ref: "#/components/schemas/Whole"}], description: The first ID; 1 if left out.}
                step: {allOf: [{$ref: "#/components/schemas/Whole"}], description: "At most 100,000,000; 1,000 if left out."}
      responses:
        "201": {$ref: "#/components/responses/ChangedKey"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Exists"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/advance:
    post:
      operationId: advanceKey
      summary: Raise a key's mark and lift its halt
      description: After lost writes run `firn store recover` instead, which covers every key and worker.
      security: [{}, {adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [key, to]
              properties:
                key: {$ref: "#/components/schemas/KeyName"}
                to: {$ref: "#/components/schemas/Whole"}
      responses:
        "200": {$ref: "#/components/responses/ChangedKey"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/workers:
    get:
      operationId: listWorkers
      summary: Every worker number that was ever used
      security: [{}, {adminToken: []}]
      responses:
        "200":
          description: The workers, in order. A number that is left out is free.
          content: {application/json: {schema: {$ref: "#/components/schemas/WorkerList"}}}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/layouts:
    get:
      operationId: getLayouts
      summary: One layout's fields, and the names of the presets
      security: [{}, {adminToken: []}]
      parameters: [{$ref: "#/components/parameters/Layout"}]
      responses:
        "200":
          description: The layout and the presets.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [layout, presets]
                properties:
                  layout: {$ref: "#/components/schemas/Layout"}
                  presets: {type: array, items: {type: string}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/range:
    get:
      operationId: getRange
      summary: The lowest and highest ID of a time span
      security: [{}, {adminToken: []}]
      parameters:
        - {name: from, in: query, required: true, schema: {type: string, format: date-time}}
        - {name: to, in: query, required: true, schema: {type: string, format: date-time}}
        - {$ref: "#/components/parameters/Layout"}
      responses:
        "200":
          description: Both ends are included.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [lo, hi]
                properties:
                  lo: {$ref: "#/components/schemas/Digits"}
                  hi: {$ref: "#/components/schemas/Digits"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        default: {$ref: "#/components/responses/Other"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: The server's --token.}
    adminToken: {type: http, scheme: bearer, description: The server's --admin-token.}

  parameters:
    Count: {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 100000, default: 1}}
    Layout: {name: layout, in: query, description: A preset or a spelled-out layout; the server's if left out., schema: {type: string}}

  headers:
    Space:
      description: The server's ID space. IDs are unique only within one. Absent if it has only another system's table.
      schema: {$ref: "#/components/schemas/Space"}

  responses:
    IDs:
      description: The IDs; one a line if Accept names text/plain and not JSON.
      headers:
        Cache-Control: {required: true, schema: {type: string, enum: [no-store]}}
        Firn-Space: {$ref: "#/components/headers/Space"}
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [ids]
            properties:
              ids: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Digits"}}
        text/plain:
          schema: {type: string, pattern: '^(\d+\n)+$'}
    ChangedKey:
      description: The key and the mark that was written.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [key, mark]
            properties:
              key: {$ref: "#/components/schemas/KeyName"}
              mark: {$ref: "#/components/schemas/Digits"}
              warning: {type: string, description: "Present if the mark is near or above 2^53, where JavaScript rounds numbers."}
    Invalid:
      description: Bad input. Nothing was issued or changed.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unauthorized:
      description: The token is missing or wrong.
      headers:
        WWW-Authenticate: {required: true, schema: {type: string}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Forbidden:
      description: The server has no admin token, and the request is not a local, same-site one.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    NotFound:
      description: The key is unknown, or this kind of ID is switched off.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Exists:
      description: The key exists already.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unavailable:
      description: The store is away, the key is halted, or the IDs are used up.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Other:
      description: A request that is too large or too slow, or a fault in the server.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Digits: {type: string, pattern: '^\d{1,20}$', example: "529448671641600007"}
    Whole:
      oneOf: [{$ref: "#/components/schemas/Digits"}, {type: integer, format: int64, minimum: 1}]
    KeyName: {type: string, minLength: 1, maxLength: 255, description: At most 255 bytes of UTF-8 without control characters.}
    Space: {type: string, pattern: '^[a-z0-9]{1,64}$', example: k3v7q2xw5mzr4t6a}
    ListedAt: {type: string, format: date-time, description: When the store gave this listing.}
    Stale: {type: string, description: Present if the store gave no newer listing; says why.}
    Problem:
      type: object
      additionalProperties: false
      required: [title, status, code, detail]
      properties:
        title: {type: string}
        status: {type: integer}
        code:
          type: string
          enum: [invalid, no_token, wrong_token, forbidden, unknown_key, key_exists, "off", halted, exhausted,
            unavailable, internal, no_route, wrong_method, too_large, too_slow]
        detail: {type: string, description: The cause and the next step.}
    Inspection:
      type: object
      additionalProperties: false
      required: [id, time, unix_ms, fields]
      properties:
        id: {$ref: "#/components/schemas/Digits"}
        time: {type: string, example: "2024-01-01T00:00:00.000Z"}
        unix_ms: {type: integer, format: int64}
        fields: {type: object, description: The fields below the time., additionalProperties: {type: integer, format: int64}}
        layout: {type: string, description: "The preset that was used, if a link chose it."}
        note: {type: string, description: What a person should check about how the text was read.}
    Layout:
      type: object
      additionalProperties: false
      required: [name, fields, epoch_unix_ms, end_unix_ms, tick_ms]
      properties:
        name: {type: string}
        fields:
          type: array
          description: Highest first.
          items:
            type: object
            additionalProperties: false
            required: [name, bits]
            properties: {name: {type: string}, bits: {type: integer}}
        epoch_unix_ms: {type: integer, format: int64}
        end_unix_ms: {type: integer, format: int64}
        tick_ms: {type: integer}
    Status:
      type: object
      additionalProperties: false
      required: [version, namespace, ready, time, uptime_seconds, layout]
      properties:
        version: {type: string}
        namespace: {type: string}
        space: {$ref: "#/components/schemas/Space"}
        ready: {type: boolean}
        reason: {type: string, description: Why the server is not ready.}
        time: {type: string, format: date-time}
        uptime_seconds: {type: number}
        layout: {$ref: "#/components/schemas/Layout"}
        loss:
          type: object
          description: Present from when any process finds that the store has lost writes, until `firn store recover`.
          additionalProperties: false
          required: [sign, found_at]
          properties: {sign: {type: string}, found_at: {type: string, format: date-time}}
        refusal: {type: string, description: "Why nothing may be reserved in the store, such as a move."}
        half_mirror: {type: boolean, description: "Present if the space is mirrored, and this server writes to only one of its stores."}
        mirror:
          type: object
          description: Present if this server writes to two stores. The counts are since it started.
          additionalProperties: false
          required: [in_sync, repaired, stores]
          properties:
            in_sync: {type: boolean}
            error: {type: string, description: Why the last comparison failed.}
            repaired: {type: integer, description: Records copied from one store to the other.}
            stores:
              type: array
              description: Those of --store and --mirror.
              items:
                type: object
                additionalProperties: false
                required: [name, losses]
                properties: {name: {type: string}, losses: {type: integer}}
        snowflake:
          type: object
          description: Absent if snowflake IDs are off.
          additionalProperties: false
          required: [issued, workers, runway_seconds, clock_lead_seconds, clock_steps, clock_alarm, leases_lost]
          properties:
            issued: {$ref: "#/components/schemas/Digits"}
            workers: {type: array, items: {type: integer, format: int64}}
            runway_seconds: {type: number, description: Time to the ceiling.}
            clock_lead_seconds: {type: number}
            clock_steps: {type: integer}
            clock_alarm: {type: boolean}
            leases_lost: {type: integer}
        segment:
          type: object
          description: Absent if segment IDs are off.
          additionalProperties: false
          required: [issued]
          properties:
            issued: {$ref: "#/components/schemas/Digits"}
            first_dry:
              type: object
              description: The key that its present rate would empty first without the store.
              additionalProperties: false
              required: [key, runway_seconds]
              properties: {key: {type: string}, runway_seconds: {type: number}}
    KeyPage:
      type: object
      additionalProperties: false
      required: [listed_at, total, halted, matches, keys]
      properties:
        listed_at: {$ref: "#/components/schemas/ListedAt"}
        stale: {$ref: "#/components/schemas/Stale"}
        total: {type: integer}
        halted: {type: integer, description: Counted over all keys.}
        matches: {type: integer}
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
    Key:
      type: object
      additionalProperties: false
      required: [key, mark, step, halted]
      properties:
        key: {$ref: "#/components/schemas/KeyName"}
        mark: {$ref: "#/components/schemas/Digits"}
        step: {type: integer}
        halted: {type: boolean}
        highest_mark: {allOf: [{$ref: "#/components/schemas/Digits"}], description: What a halted key is known to have reached.}
        local:
          type: object
          description: This server's use of the key; absent until it is asked for it.
          additionalProperties: false
          required: [rate, step, current_size, current_used, prefetched, starved]
          properties:
            rate: {type: number, description: IDs a second.}
            step: {type: integer}
            current_size: {type: integer}
            current_used: {type: integer}
            prefetched: {type: integer}
            starved: {type: integer}
    WorkerList:
      type: object
      additionalProperties: false
      required: [listed_at, total, workers]
      properties:
        listed_at: {$ref: "#/components/schemas/ListedAt"}
        stale: {$ref: "#/components/schemas/Stale"}
        total: {type: integer, format: int64, description: How many numbers the layout has.}
        workers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [worker, state, pinned, holder, address]
            properties:
              worker: {type: integer, format: int64}
              state: {type: string, enum: [held, cooling-down, free, set-aside]}
              pinned: {type: boolean}
              holder: {type: string}
              address: {type: string}
              ceiling: {type: string, format: date-time}
