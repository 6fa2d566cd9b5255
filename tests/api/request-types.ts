// What `request` in web/net/api.js takes and returns for each route. Kept out of web/, where it would be served.
import type { paths } from "./server-types.ts";

export type Method = "get" | "post" | "put" | "delete";

/** The paths that the server offers with this method. */
export type Path<M extends Method> = {
  [P in keyof paths]: paths[P] extends Record<M, object> ? P : never;
}[keyof paths];

type Json<T> = { content: { "application/json": T } };

type Params<Operation> = Operation extends { parameters: { path: infer T } } ? { params: T } : { params?: never };
type Query<Operation> = Operation extends { parameters: { query?: infer T } } ? { query?: T } : never;
type Body<Operation> = Operation extends { requestBody: Json<infer T> }
  ? { body: T }
  : Operation extends { requestBody?: never }
    ? { body?: never }
    : Operation extends { requestBody?: Json<infer T> }
      ? { body?: T }
      : never;

export type Input<M extends Method, P extends keyof paths> = Params<paths[P][M]> &
  Query<paths[P][M]> &
  Body<paths[P][M]>;

/** The body of a success, or null where it has none. */
export type Answer<M extends Method, P extends keyof paths> = paths[P][M] extends {
  responses: { 200: Json<infer T> } | { 201: Json<infer T> };
}
  ? T
  : null;
