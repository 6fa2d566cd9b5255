// Generated from the server's descriptions by `npm run types --prefix tests`. Do not edit.
export interface paths {
  "/api/v1/guest": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        201: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["SignedIn"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/invites/{invite}": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path: { invite: string }; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Invitation"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/ladder": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: {
        query?: {
          by?: ("rating" | "trophies") | null;
          limit?: number | null;
          offset?: number | null;
          player?: string | null;
        };
        header?: never;
        path?: never;
        cookie?: never;
      };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["LadderPage"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/lobby": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": components["schemas"]["Lobby"] } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/matches/{id}": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path: { id: string }; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["MatchDetail"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": components["schemas"]["Me"] } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/account": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: { as?: string | null }; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Account"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/blocks": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: { as?: string | null }; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["BlockList"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/blocks/{name}": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put: {
      parameters: { query?: { as?: string | null }; header?: never; path: { name: string }; cookie?: never };
      requestBody?: never;
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    post?: never;
    delete: {
      parameters: { query?: { as?: string | null }; header?: never; path: { name: string }; cookie?: never };
      requestBody?: never;
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/bot": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/claim": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Claim"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Claimed"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/delete": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Confirmation"] } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/export": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: { as?: string | null }; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": components["schemas"]["Export"] } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/messages/seen": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Seen"] } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/name": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["NewName"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Renamed"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/password": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["PasswordChange"] } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/recovery-code": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Confirmation"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["NewCode"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/sign-out-everywhere": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: { content: { "application/json": components["schemas"]["SignOut"] | null } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/me/unlink": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Unlink"] } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/notice": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": components["schemas"]["Notice"] } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/oidc/sign-up": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["ProviderSignUp"] } };
      responses: {
        201: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["ProviderSignedUp"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/oidc/{provider}/callback": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path: { provider: string }; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["ProviderCallback"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["ProviderOutcome"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/oidc/{provider}/start": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path: { provider: string }; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Start"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Started"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/openapi.json": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": Record<string, never> } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/players/{name}": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path: { name: string }; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Profile"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/players/{name}/matches": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: {
        query?: { limit?: number | null; cursor?: string | null };
        header?: never;
        path: { name: string };
        cookie?: never;
      };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["History"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/recover": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Recover"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["SignedInWithCode"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/reports": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: { as?: string | null }; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["NewReport"] } };
      responses: {
        201: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["FiledReport"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/schemas/client-message.json": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": Record<string, never> } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/schemas/server-message.json": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": Record<string, never> } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/session": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Session"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/sign-in": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Credentials"] } };
      responses: {
        200: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["SignedIn"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/sign-out": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: { content: { "application/json": components["schemas"]["SignOut"] | null } };
      responses: {
        204: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/sign-up": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get?: never;
    put?: never;
    post: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody: { content: { "application/json": components["schemas"]["Credentials"] } };
      responses: {
        201: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["SignedInWithCode"] };
        };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/site": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        200: { headers: { [name: string]: unknown }; content: { "application/json": components["schemas"]["Site"] } };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  "/api/v1/ws": {
    parameters: { query?: never; header?: never; path?: never; cookie?: never };
    get: {
      parameters: { query?: never; header?: never; path?: never; cookie?: never };
      requestBody?: never;
      responses: {
        101: { headers: { [name: string]: unknown }; content?: never };
        default: {
          headers: { [name: string]: unknown };
          content: { "application/json": components["schemas"]["Refusal"] };
        };
      };
    };
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
}
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    Account: {
      confirmed_for_ms: number;
      guest_idle_ms: number;
      has_password: boolean;
      links: components["schemas"]["Link"][];
      may_have_password: boolean;
      recovery_code_made_at: number | null;
      rename_every_ms: number;
      rename_in_ms: number;
      state: components["schemas"]["AccountState"];
    };
    AccountMessage: components["schemas"]["AccountMessageContent"] & { at: number; id: number };
    AccountMessageContent:
      | { count: number; kind: "voided"; matches: string[]; rating_change: number; trophy_change: number }
      | { kind: "renamed"; name: string; reason: string };
    AccountState: "guest" | "member" | "load_test" | "deleted" | "missing";
    Ban: { ends_in_ms: number | null; reason: string | null };
    BlockList: { players: components["schemas"]["Player"][] };
    Claim: { name: string; password: string; player?: string | null };
    Claimed: { player: components["schemas"]["Player"]; recovery_code: string };
    Code:
      | "already_playing"
      | "bad_credentials"
      | "bad_message"
      | "bad_request"
      | "banned"
      | "foreign_origin"
      | "illegal_action"
      | "invalid_name"
      | "invalid_password"
      | "invite_expired"
      | "invite_unknown"
      | "invite_used"
      | "match_live"
      | "match_over"
      | "name_taken"
      | "not_found"
      | "not_seated"
      | "not_your_turn"
      | "opponent_away"
      | "opponent_busy"
      | "own_invite"
      | "rate_limited"
      | "sign_in_required"
      | "stale_version"
      | "timeout"
      | "too_large"
      | "unavailable"
      | "wrong_account"
      | "already_reported"
      | "cooling_down"
      | "too_early"
      | "too_many_blocks"
      | "forbidden"
      | "paused"
      | "account_required"
      | "fresh_sign_in_required"
      | "identity_taken"
      | "last_way_in"
      | "not_a_guest"
      | "provider_unavailable"
      | "sign_in_failed";
    Confirmation: { password?: string | null; player?: string | null };
    Credentials: { name: string; password: string };
    Export: components["schemas"]["ExportSummary"] & {
      matches: components["schemas"]["Match"][];
      reports: components["schemas"]["ExportedReport"][];
    };
    ExportSummary: {
      arrivals: number[];
      blocks: components["schemas"]["OtherPlayer"][];
      created_at: number;
      earlier_names: string[];
      exported_at: number;
      last_seen: number | null;
      links: components["schemas"]["ExportedLink"][];
      live_match: string | null;
      messages: components["schemas"]["AccountMessage"][];
      player: components["schemas"]["Player"];
      recovery_made_at: number | null;
      renamed_at: number | null;
      role: string | null;
      sanctions: components["schemas"]["ExportedSanction"][];
      state: components["schemas"]["AccountState"];
      strikes: components["schemas"]["ExportedStrike"][];
    };
    ExportedLink: { issuer: string; linked_at: number; provider: string; subject: string };
    ExportedReport: {
      at: number;
      closed_at: number | null;
      match: string | null;
      player: components["schemas"]["OtherPlayer"];
      reason: components["schemas"]["ReportReason"];
      text: string | null;
    };
    ExportedSanction: { action: string; at: number; reason: string | null };
    ExportedStrike: { at: number; cause: components["schemas"]["StrikeCause"]; match: string };
    FiledReport: { id: string };
    FriendlyBecause: "pair_limit";
    History: { matches: components["schemas"]["Match"][]; next: string | null };
    Invitation: { expires_in_ms: number; from: components["schemas"]["Player"]; invite: string };
    LadderPage: { offset: number; players: components["schemas"]["RankedPlayer"][]; total: number };
    League: "wood" | "stone" | "bronze" | "silver" | "gold" | "diamond";
    Link: { label: string; linked_at: number; provider: string };
    Lobby: {
      matches: components["schemas"]["Match"][];
      playing: number;
      searching: number;
      window: components["schemas"]["Window"];
    };
    Match: {
      actions: string[];
      barricades_left: number[];
      ended_at: number | null;
      forfeit_in_ms: (number | null)[];
      friendly_because: components["schemas"]["FriendlyBecause"] | null;
      idle_forfeit_in_ms: number | null;
      match: string;
      pawns: string[];
      players: components["schemas"]["SeatedPlayer"][];
      ranked: boolean;
      result: components["schemas"]["Result"] | null;
      started_at: number;
      turn: 0 | 1 | null;
      version: number;
    };
    MatchDetail: components["schemas"]["Match"] & { action_ms: (number | null)[]; legal: string[] };
    Me: {
      match: string | null;
      player: components["schemas"]["Player"];
      rank: components["schemas"]["Ranks"];
      strikes: components["schemas"]["Strikes"] | null;
    };
    NewCode: { recovery_code: string };
    NewName: { name: string; player?: string | null };
    NewReport: {
      match?: string | null;
      player: string;
      reason: components["schemas"]["ReportReason"];
      text?: string | null;
    };
    Notice: { pause_matches: boolean; text: string | null };
    OtherPlayer: { id: string; name: string | null };
    OwnInvitation: { expires_in_ms: number; invite: string };
    PasswordChange: { new_password: string; password?: string | null; player?: string | null };
    Player: {
      bot: boolean;
      guest: boolean;
      id: string;
      league: components["schemas"]["League"];
      losses: number;
      name: string;
      rating: number;
      trophies: number;
      wins: number;
    };
    Profile: components["schemas"]["Player"] & { rank: components["schemas"]["Ranks"] };
    Provider: { id: string; label: string };
    ProviderCallback: { code?: string | null; error?: string | null; iss?: string | null; state: string };
    ProviderOutcome:
      | { next: string; outcome: "signed_in"; player: components["schemas"]["Player"]; token: string }
      | { next: string; outcome: "needs_name"; ticket: string }
      | { next: string; outcome: "linked" }
      | { next: string; outcome: "confirmed" };
    ProviderSignUp: { name: string; player?: string | null; ticket: string };
    ProviderSignedUp: components["schemas"]["SignedIn"] & { recovery_code: string | null };
    Purpose: "sign_in" | "link" | "confirm";
    RankedPlayer: components["schemas"]["Player"] & { rank: number };
    Ranks: { rating: number | null; trophies: number | null };
    Reason: "goal" | "resignation" | "abandonment" | "idle";
    Recover: { name: string; new_password: string; recovery_code: string };
    Refusal: { code: components["schemas"]["Code"]; message: string; retry_in_ms?: number };
    RematchOffer: { by: string; match: string };
    Renamed: { player: components["schemas"]["Player"] };
    ReportReason: "cheating" | "stalling" | "boosting" | "name" | "other";
    Result: {
      rating_change: number[];
      reason: components["schemas"]["Reason"];
      trophy_change: number[];
      uncounted: components["schemas"]["Uncounted"] | null;
      winner: 0 | 1;
    };
    SeatedPlayer: { bot: boolean; guest: boolean; id: string; name: string | null; rating: number };
    Seen: { player?: string | null; through: number };
    Session: {
      abandon_ms: number;
      ban: components["schemas"]["Ban"] | null;
      invitation: components["schemas"]["OwnInvitation"] | null;
      last_match: string | null;
      match: string | null;
      messages: components["schemas"]["AccountMessage"][];
      notice: components["schemas"]["Notice"];
      player: components["schemas"]["Player"] | null;
      rematch: components["schemas"]["RematchOffer"] | null;
      strikes: components["schemas"]["Strikes"] | null;
    };
    SignOut: { player?: string | null };
    SignedIn: { player: components["schemas"]["Player"]; token: string };
    SignedInWithCode: components["schemas"]["SignedIn"] & { recovery_code: string };
    Site: {
      contact_url: string | null;
      guests: boolean;
      name: string;
      password_sign_up: boolean;
      privacy_url: string | null;
      providers: components["schemas"]["Provider"][];
      terms_url: string | null;
    };
    Start: {
      next?: string;
      password?: string | null;
      player?: string | null;
      purpose?: components["schemas"]["Purpose"];
    };
    Started: { url: string };
    StrikeCause: "abandonment" | "stalling";
    Strikes: {
      cool_down_ms: number;
      count: number;
      last: components["schemas"]["StrikeCause"];
      next_cool_down_ms: number;
    };
    Uncounted: "both_left" | "stalling" | "voided";
    Unlink: { password?: string | null; player?: string | null; provider: string };
    Window: { per_sec: number; start: number };
    Act: { action: string; match: string; version: number };
    ClientMessage:
      | { type: "queue" }
      | { type: "unqueue" }
      | (components["schemas"]["Act"] & { type: "act" })
      | { match: string; type: "resign" }
      | { type: "ping" }
      | { match: string; type: "sync" }
      | { match: string; type: "watch" }
      | { type: "unwatch" }
      | { type: "invite" }
      | { type: "uninvite" }
      | { invite: string; type: "accept" }
      | { match: string; type: "rematch" }
      | { match: string; type: "unrematch" }
      | { match: string; type: "nudge" }
      | { match: string; type: "here" }
      | { match: string; type: "walk_away" };
    Acted: { action: string; barricades_left: number[]; match: string; seat: 0 | 1; version: number };
    Refused: components["schemas"]["Refusal"] & { match?: string | null; version?: number | null };
    State: components["schemas"]["Match"] & { seat: 0 | 1 | null; waiting: components["schemas"]["Waiting"] | null };
    Waiting: {
      forfeit_in_ms: number | null;
      nudge_after_ms: number | null;
      nudge_in_ms: number | null;
      walk_away_after_ms: number | null;
      walk_away_in_ms: number | null;
    };
    WithdrawalReason: "cancelled" | "left" | "moved_on";
    ServerMessage:
      | {
          match: string | null;
          player: components["schemas"]["Player"] | null;
          queued: boolean;
          type: "hello";
          waited_ms: number | null;
        }
      | { type: "queued"; waited_ms: number }
      | { type: "unqueued" }
      | (components["schemas"]["State"] & { type: "state" })
      | (components["schemas"]["Acted"] & { type: "acted" })
      | { forfeit_in_ms: number | null; match: string; seat: 0 | 1; type: "presence" }
      | { for_nudge?: boolean; forfeit_in_ms: number; match: string; seat: 0 | 1; type: "idle" }
      | { match: string; result: components["schemas"]["Result"]; type: "ended" }
      | { expires_in_ms: number; invite: string; type: "invited" }
      | { type: "uninvited" }
      | { match: string; type: "rematch_offered" }
      | { match: string; type: "rematch_pending" }
      | { by?: string; match: string; reason?: components["schemas"]["WithdrawalReason"]; type: "rematch_withdrawn" }
      | { type: "pong" }
      | (components["schemas"]["Refused"] & { type: "refused" })
      | { forfeit_in_ms: number | null; match: string; seat: 0 | 1; type: "nudged" }
      | (components["schemas"]["Notice"] & { type: "notice" })
      | { type: "account_changed" };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type Account = components["schemas"]["Account"];
export type AccountMessage = components["schemas"]["AccountMessage"];
export type AccountMessageContent = components["schemas"]["AccountMessageContent"];
export type AccountState = components["schemas"]["AccountState"];
export type Ban = components["schemas"]["Ban"];
export type BlockList = components["schemas"]["BlockList"];
export type Claim = components["schemas"]["Claim"];
export type Claimed = components["schemas"]["Claimed"];
export type Code = components["schemas"]["Code"];
export type Confirmation = components["schemas"]["Confirmation"];
export type Credentials = components["schemas"]["Credentials"];
export type Export = components["schemas"]["Export"];
export type ExportSummary = components["schemas"]["ExportSummary"];
export type ExportedLink = components["schemas"]["ExportedLink"];
export type ExportedReport = components["schemas"]["ExportedReport"];
export type ExportedSanction = components["schemas"]["ExportedSanction"];
export type ExportedStrike = components["schemas"]["ExportedStrike"];
export type FiledReport = components["schemas"]["FiledReport"];
export type FriendlyBecause = components["schemas"]["FriendlyBecause"];
export type History = components["schemas"]["History"];
export type Invitation = components["schemas"]["Invitation"];
export type LadderPage = components["schemas"]["LadderPage"];
export type League = components["schemas"]["League"];
export type Link = components["schemas"]["Link"];
export type Lobby = components["schemas"]["Lobby"];
export type Match = components["schemas"]["Match"];
export type MatchDetail = components["schemas"]["MatchDetail"];
export type Me = components["schemas"]["Me"];
export type NewCode = components["schemas"]["NewCode"];
export type NewName = components["schemas"]["NewName"];
export type NewReport = components["schemas"]["NewReport"];
export type Notice = components["schemas"]["Notice"];
export type OtherPlayer = components["schemas"]["OtherPlayer"];
export type OwnInvitation = components["schemas"]["OwnInvitation"];
export type PasswordChange = components["schemas"]["PasswordChange"];
export type Player = components["schemas"]["Player"];
export type Profile = components["schemas"]["Profile"];
export type Provider = components["schemas"]["Provider"];
export type ProviderCallback = components["schemas"]["ProviderCallback"];
export type ProviderOutcome = components["schemas"]["ProviderOutcome"];
export type ProviderSignUp = components["schemas"]["ProviderSignUp"];
export type ProviderSignedUp = components["schemas"]["ProviderSignedUp"];
export type Purpose = components["schemas"]["Purpose"];
export type RankedPlayer = components["schemas"]["RankedPlayer"];
export type Ranks = components["schemas"]["Ranks"];
export type Reason = components["schemas"]["Reason"];
export type Recover = components["schemas"]["Recover"];
export type Refusal = components["schemas"]["Refusal"];
export type RematchOffer = components["schemas"]["RematchOffer"];
export type Renamed = components["schemas"]["Renamed"];
export type ReportReason = components["schemas"]["ReportReason"];
export type Result = components["schemas"]["Result"];
export type SeatedPlayer = components["schemas"]["SeatedPlayer"];
export type Seen = components["schemas"]["Seen"];
export type Session = components["schemas"]["Session"];
export type SignOut = components["schemas"]["SignOut"];
export type SignedIn = components["schemas"]["SignedIn"];
export type SignedInWithCode = components["schemas"]["SignedInWithCode"];
export type Site = components["schemas"]["Site"];
export type Start = components["schemas"]["Start"];
export type Started = components["schemas"]["Started"];
export type StrikeCause = components["schemas"]["StrikeCause"];
export type Strikes = components["schemas"]["Strikes"];
export type Uncounted = components["schemas"]["Uncounted"];
export type Unlink = components["schemas"]["Unlink"];
export type Window = components["schemas"]["Window"];
export type Act = components["schemas"]["Act"];
export type ClientMessage = components["schemas"]["ClientMessage"];
export type Acted = components["schemas"]["Acted"];
export type Refused = components["schemas"]["Refused"];
export type State = components["schemas"]["State"];
export type Waiting = components["schemas"]["Waiting"];
export type WithdrawalReason = components["schemas"]["WithdrawalReason"];
export type ServerMessage = components["schemas"]["ServerMessage"];
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
