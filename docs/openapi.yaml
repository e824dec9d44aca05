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
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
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
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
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
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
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
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/runs/snowflake:
    post:
      operationId: takeSnowflakeRuns
      summary: Take many snowflake IDs in a small reply
      description: Past min_count the server gives only what it can issue within 20 ms.
      security: [{}, {token: []}]
      parameters:
        - {name: count, in: query, required: true, description: The most IDs to give., schema: {type: integer, minimum: 1, maximum: 10000000}}
        - {$ref: "#/components/parameters/MinCount"}
      responses:
        "200": {$ref: "#/components/responses/Runs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/runs/segment:
    post:
      operationId: takeSegmentRun
      summary: Take consecutive IDs of a key, as one run
      description: Given min_count, the server keeps the run small where IDs are scarce, and gives an ordered key exactly that many.
      security: [{}, {token: []}]
      parameters:
        - {name: key, in: query, required: true, schema: {$ref: "#/components/schemas/KeyName"}}
        - {name: count, in: query, required: true, description: The most IDs to give., schema: {type: integer, minimum: 1, maximum: 100000000}}
        - {$ref: "#/components/parameters/MinCount"}
        - name: previous_end
          in: query
          description: >-
            first + count of the caller's last run of this key, so that its runs rise on any server. Send nothing else here:
            an end above the key's mark proves that the store has lost writes, and halts the key.
          schema: {$ref: "#/components/schemas/Digits"}
        - {name: previous_space, in: query, description: "The space of that run, even if empty; this server's if left out.", schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Runs"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "429": {$ref: "#/components/responses/RateLimited"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/info:
    get:
      operationId: getInfo
      summary: The server's space, readiness and layout, and a key's settings; uses no ID
      security: [{}, {token: []}]
      parameters:
        - {name: key, in: query, description: A key whose settings are wanted., schema: {$ref: "#/components/schemas/KeyName"}}
      responses:
        "200":
          description: What a client needs to know.
          content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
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
      summary: This server's state, at once even if the store is away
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
      summary: One page of the keys and families; first the one that the search names, then halted ones, then by name
      description: The keys under a family's prefix are left out; browseKeys gives those.
      security: [{}, {adminToken: []}]
      parameters:
        - {name: search, in: query, description: Part of a name in any letter case., schema: {type: string}}
        - {name: retired, in: query, description: Gives the retired keys in place of the others., schema: {type: boolean, default: false}}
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
      summary: Create a key or a family
      security: [{}, {adminToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "201": {$ref: "#/components/responses/NewKey"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Exists"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/preview:
    post:
      operationId: previewKey
      summary: Describe the key that the same body would create, and create nothing
      description: The key's name may be left out. The date is that of the server's clock. Only creating finds that two families would share keys.
      security: [{}, {adminToken: []}]
      requestBody: {$ref: "#/components/requestBodies/Definition"}
      responses:
        "200": {$ref: "#/components/responses/NewKey"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/Exists"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/show:
    get:
      operationId: showKey
      summary: Describe one key or family, retired or not
      security: [{}, {adminToken: []}]
      parameters: [{name: key, in: query, required: true, schema: {$ref: "#/components/schemas/KeyName"}}]
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/browse:
    get:
      operationId: browseKeys
      summary: One page of keys straight from the store, retired ones too
      description: The first page has every family, and the other keys come in byte order. A page may be empty though more follow.
      security: [{}, {adminToken: []}]
      parameters:
        - {name: prefix, in: query, description: "Starts each name. Without it the families are listed, and none of their keys.", schema: {type: string}}
        - {name: cursor, in: query, description: The next_cursor of the page before., schema: {type: string}}
        - {name: limit, in: query, description: About the most keys on the page., schema: {type: integer, minimum: 1, maximum: 1000, default: 1000}}
      responses:
        "200":
          description: The page.
          content:
            application/json:
              schema:
                type: object
                additionalProperties: false
                required: [keys]
                properties:
                  keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
                  next_cursor: {type: string, description: Absent on the last page.}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/set:
    post:
      operationId: setKey
      summary: Change a key's step, max or format
      security: [{}, {adminToken: []}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [key]
              minProperties: 2
              properties:
                key: {$ref: "#/components/schemas/KeyName"}
                step: {$ref: "#/components/schemas/Whole"}
                max: {allOf: [{$ref: "#/components/schemas/Whole"}], description: '"0" removes the max of a dated or ordered key.'}
                format: {type: string, description: An empty one removes the format.}
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/retire:
    post:
      operationId: retireKey
      summary: Stop and hide a key, which keeps its mark
      security: [{}, {adminToken: []}]
      requestBody: {$ref: "#/components/requestBodies/KeyName"}
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}
        default: {$ref: "#/components/responses/Other"}
  /v1/admin/keys/revive:
    post:
      operationId: reviveKey
      summary: Bring a retired key back
      security: [{}, {adminToken: []}]
      requestBody: {$ref: "#/components/requestBodies/KeyName"}
      responses:
        "200": {$ref: "#/components/responses/Key"}
        "400": {$ref: "#/components/responses/Invalid"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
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
  /v1/admin/servers:
    get:
      operationId: listServers
      summary: Every server of the space, and any other process that holds workers
      security: [{}, {adminToken: []}]
      responses:
        "200":
          description: Those that need attention come first. A server with only another system's table gives 404.
          content: {application/json: {schema: {$ref: "#/components/schemas/ServerList"}}}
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
        - {name: from, in: query, required: true, description: A date or an RFC 3339 time., schema: {type: string}}
        - {name: to, in: query, required: true, description: The same. A date reaches to the end of that day., schema: {type: string}}
        - {name: zone, in: query, description: That of a date or time without an offset., schema: {type: string, default: UTC, example: Europe/Berlin}}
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
                  from: {type: string, format: date-time, description: "How from was read. Only if zone was given, like to."}
                  to: {type: string, format: date-time}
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
    MinCount: {name: min_count, in: query, description: The fewest IDs that will do; count if left out., schema: {type: integer, minimum: 1}}
    Layout: {name: layout, in: query, description: A preset or a spelled-out layout; the server's if left out., schema: {type: string}}

  requestBodies:
    Definition:
      required: true
      description: Settings that contradict each other give 400. So do all but start and step if the keys are in another system's table.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              key: {allOf: [{$ref: "#/components/schemas/KeyName"}], description: Only a preview can do without it.}
              start: {allOf: [{$ref: "#/components/schemas/Whole"}], description: "The first ID; if left out, 1 or the period's first."}
              step: {allOf: [{$ref: "#/components/schemas/Whole"}], description: "At most 100,000,000; if left out, 1,000 or less."}
              max: {allOf: [{$ref: "#/components/schemas/Whole"}], description: The highest ID.}
              period: {$ref: "#/components/schemas/Period"}
              digits: {type: integer, minimum: 1, description: The length of the number after the date; 6 if left out.}
              zone: {type: string, description: The date's time zone; UTC if left out., example: Asia/Shanghai}
              format: {$ref: "#/components/schemas/Format"}
              ordered: {type: boolean, description: "A call that starts after another has returned gets a higher ID, on any server."}
              family: {type: boolean, description: "The name is a prefix, and each key under it is created by its first use."}
    KeyName:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [key]
            properties: {key: {$ref: "#/components/schemas/KeyName"}}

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
              labels: {type: array, minItems: 1, items: {type: string}, description: "The label of each ID, if its key has a format."}
        text/plain:
          schema: {type: string, pattern: '^(\d+\n)+$'}
    Runs:
      description: From min_count to count IDs, in rising order. Clients should pass over members that they do not know.
      headers:
        Cache-Control: {required: true, schema: {type: string, enum: [no-store]}}
        Firn-Space: {$ref: "#/components/headers/Space"}
      content:
        application/json:
          schema:
            type: object
            required: [space, runs]
            properties:
              space: {$ref: "#/components/schemas/SpaceOrNone"}
              runs:
                type: array
                minItems: 1
                maxItems: 10000
                items:
                  type: object
                  description: The IDs first, first + stride and so on, count in all.
                  required: [first, count, stride]
                  properties:
                    first: {$ref: "#/components/schemas/Digits"}
                    count: {type: integer, minimum: 1}
                    stride: {$ref: "#/components/schemas/Digits"}
              fresh_for_ms:
                type: integer
                format: int64
                minimum: 0
                description: >-
                  For how long the IDs may be handed out, from when the request was sent. For a dated key it is until the period ends.
                  For an ordered key it is 0: they are only for callers who were waiting by then. Absent for other IDs.
              settings: {$ref: "#/components/schemas/KeySettings"}
    Key:
      description: The key as the store has it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
    NewKey:
      description: The key with its defaults filled in, its start as the mark, and any warning.
      content: {application/json: {schema: {$ref: "#/components/schemas/Key"}}}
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
      description: The token does not allow this. Or the server has no admin token, and the request is not a local, same-site one.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    RateLimited:
      description: The token has used up its rate for now.
      headers:
        Retry-After: {required: true, schema: {type: integer}}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    NotFound:
      description: The key is unknown or retired, or this kind of ID is switched off.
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
    Period: {type: string, enum: [day, month, year], description: The date that each ID starts with.}
    Format: {type: string, maxLength: 100, description: Gives each ID a label., example: "ORD-{yyyy}{mm}{dd}-{n}"}
    Fullness: {type: number, minimum: 0, maximum: 1, description: "The share of its IDs that a bounded key has reserved, or a dated one in this period. Absent if 0."}
    Space: {type: string, pattern: '^[a-z0-9]{1,64}$', example: k3v7q2xw5mzr4t6a}
    SpaceOrNone: {type: string, description: The server's ID space; empty if it has only another system's table.}
    KeySettings:
      type: object
      description: Only for a key. The settings that it does not have are absent.
      required: [step]
      properties:
        step: {type: integer, description: 0 for an ordered key.}
        max: {$ref: "#/components/schemas/Digits"}
        period: {$ref: "#/components/schemas/Period"}
        digits: {type: integer}
        zone: {type: string}
        format: {$ref: "#/components/schemas/Format"}
        ordered: {type: boolean}
    Info:
      type: object
      required: [space, ready]
      properties:
        space: {$ref: "#/components/schemas/SpaceOrNone"}
        ready: {type: boolean, description: Whether /readyz passes.}
        layout:
          type: object
          description: Absent if the server issues only segment IDs.
          required: [spec, epoch_ms, tick_ms, fields]
          properties:
            spec: {type: string, description: "The layout spelled out, as --layout takes it."}
            epoch_ms: {type: integer, format: int64}
            tick_ms: {type: integer}
            fields: {$ref: "#/components/schemas/Fields"}
        settings: {$ref: "#/components/schemas/KeySettings"}
    Fields:
      type: array
      description: Highest first.
      items:
        type: object
        additionalProperties: false
        required: [name, bits]
        properties: {name: {type: string}, bits: {type: integer}}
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
          enum: [invalid, no_token, wrong_token, forbidden, rate_limited, unknown_key, key_exists, "off", halted, exhausted,
            unavailable, internal, no_route, wrong_method, too_large, too_slow]
        detail: {type: string, description: The cause and the next step.}
        retired: {type: boolean, description: "Only from /v1/runs/segment and /v1/info, with unknown_key: the key is retired, so drop the IDs that you hold."}
        ids_left: {type: integer, description: "Only from /v1/runs/segment, with exhausted: the key has these IDs, which are fewer than min_count."}
    Inspection:
      type: object
      additionalProperties: false
      required: [id, time, unix_ms, fields]
      properties:
        id: {$ref: "#/components/schemas/Digits"}
        time: {type: string, example: "2024-01-01T00:00:00.000Z"}
        unix_ms: {type: integer, format: int64}
        worker_number: {type: integer, format: int64, description: "The number under which the worker is listed: all node fields read as one. Absent if the only node field, or the field named worker, has that value."}
        fields: {type: object, description: The fields below the time., additionalProperties: {type: integer, format: int64}}
        layout: {type: string, description: "The preset that was used, if a link chose it."}
        note: {type: string, description: What a person should check about how the text was read.}
    Layout:
      type: object
      additionalProperties: false
      required: [name, fields, epoch_unix_ms, end_unix_ms, tick_ms]
      properties:
        name: {type: string}
        fields: {$ref: "#/components/schemas/Fields"}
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
          properties:
            sign: {type: string}
            found_at: {type: string, format: date-time}
            max_window: {type: string, description: "The server's --max-window, which a recovery needs too."}
            segment_table: {type: string, description: Likewise its --segment-table.}
        read_only: {type: boolean, description: Present if the caller's token can change nothing.}
        sign_error: {type: string, description: Why the server's latest sign of life was not written.}
        stores:
          type: array
          description: The stores that the server depends on. Each is read at most once in 3 seconds, and only while someone asks for the status.
          items:
            type: object
            additionalProperties: false
            required: [setting, name, state]
            properties:
              setting: {type: string, enum: [store, mirror, segment-store, segment-table]}
              name: {type: string, description: Without credentials.}
              state: {type: string, enum: [answering, failing, unknown], description: It is unknown until a read has ended or has taken 2 seconds.}
              read_seconds: {type: number}
              error: {type: string}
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
            needs_store: {type: boolean, description: "Present if the server has used an ordered key or a family, which first_dry leaves out."}
            stopped_count: {type: integer, description: Keys whose callers get errors from this server; absent if there are none.}
            stopped:
              type: array
              description: The first 10 of them.
              items:
                type: object
                additionalProperties: false
                required: [key, cause]
                properties:
                  key: {type: string}
                  cause: {type: string, enum: [halted, exhausted, dry], description: A dry key holds no IDs and cannot reserve any.}
                  family: {type: boolean, description: "The key is a family's prefix, and some of its keys have stopped."}
    KeyPage:
      type: object
      additionalProperties: false
      required: [listed_at, total, halted, matches, keys]
      properties:
        listed_at: {$ref: "#/components/schemas/ListedAt"}
        stale: {$ref: "#/components/schemas/Stale"}
        total: {type: integer, description: The keys and families that are not retired.}
        retired: {type: integer, description: The others; absent if there are none.}
        halted: {type: integer, description: "Counted over all keys of the total, and those of families that this server holds."}
        fullest:
          type: object
          description: The fullest of the same keys; absent if none has any fullness.
          additionalProperties: false
          required: [key, fullness]
          properties: {key: {$ref: "#/components/schemas/KeyName"}, fullness: {$ref: "#/components/schemas/Fullness"}}
        matches: {type: integer}
        keys: {type: array, items: {$ref: "#/components/schemas/Key"}}
    Key:
      type: object
      additionalProperties: false
      required: [key, mark, step, halted]
      properties:
        key: {type: string, description: Empty only in a preview that was given no name.}
        mark: {$ref: "#/components/schemas/Digits"}
        step: {type: integer}
        halted: {type: boolean}
        highest_mark: {allOf: [{$ref: "#/components/schemas/Digits"}], description: What a halted key is known to have reached.}
        max: {$ref: "#/components/schemas/Digits"}
        period: {$ref: "#/components/schemas/Period"}
        digits: {type: integer}
        zone: {type: string}
        format: {$ref: "#/components/schemas/Format"}
        ordered: {type: boolean}
        family: {type: boolean}
        retired: {type: boolean}
        created_by: {type: string, description: The prefix of the family that created the key.}
        next: {allOf: [{$ref: "#/components/schemas/Digits"}], description: The first ID that a reservation would get now; absent if none is left.}
        next_label: {type: string}
        fullness: {$ref: "#/components/schemas/Fullness"}
        warning: {type: string, description: "Only from createKey and previewKey: the IDs are near or above 2^53, or the family has no mirror."}
        local_family:
          type: object
          description: Only from listKeys. This server's use of a family's keys; absent until it is asked for one.
          additionalProperties: false
          required: [rate, held, halted, starved]
          properties:
            rate: {type: number, description: IDs a second.}
            held: {type: integer, description: Keys in memory.}
            halted: {type: integer}
            starved: {type: integer}
            fullest: {$ref: "#/components/schemas/KeyName"}
            fullness: {$ref: "#/components/schemas/Fullness"}
        local:
          type: object
          description: Only from listKeys. This server's use of the key; absent until it is asked for it.
          additionalProperties: false
          required: [rate, step, current_size, current_used, prefetched, starved]
          properties:
            rate: {type: number, description: IDs a second.}
            step: {type: integer}
            current_size: {type: integer}
            current_used: {type: integer}
            prefetched: {type: integer}
            starved: {type: integer}
    ServerList:
      type: object
      additionalProperties: false
      required: [listed_at, servers]
      properties:
        listed_at: {$ref: "#/components/schemas/ListedAt"}
        stale: {$ref: "#/components/schemas/Stale"}
        servers:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [holder, state, workers, seen_seconds_ago]
            properties:
              holder: {type: string, description: Its host and process.}
              state: {type: string, enum: [ready, degraded, not-ready, silent, renewing, gone, stopped], description: As of listed_at. See dashboard.md.}
              trouble: {type: string, description: "The worst that was wrong with it, at its last sign."}
              own: {type: boolean, description: It is the server that was asked.}
              version: {type: string, description: Absent for a process that leaves no signs of life.}
              only: {type: string, enum: [snowflake, segment]}
              http: {type: string}
              grpc: {type: string}
              workers: {type: array, items: {type: integer, format: int64}}
              seen_seconds_ago: {type: number}
              uptime_seconds: {type: number, description: At its last sign.}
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
              renewed_seconds_ago: {type: number, description: Absent once the number has been released.}
              silent: {type: boolean, description: Its holder should have renewed it since.}
