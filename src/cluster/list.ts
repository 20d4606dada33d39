import { setImmediate } from 'node:timers/promises';
import type { CoreV1ApiListNamespacedPodRequest as ListRequest } from '@kubernetes/client-node';
import { paceGarbage } from '../base/garbage.ts';
import { at, isObject, listAt, stringAt, type JsonObject } from '../base/json/value.ts';
import type { Client } from './client.ts';
import { ApiError, hasStatus, RequestError } from './errors.ts';
import { apiVersionAt, resourcePath, type Endpoint } from './paths.ts';
import type { Request } from './transport.ts';

export interface ListOptions extends Pick<ListRequest, 'labelSelector' | 'fieldSelector'> {
  /** All namespaces if undefined. */
  namespace?: string;
  metadataOnly?: boolean;
  /** Lets the server answer from its watch cache, which is quick but may be stale. */
  mayLag?: boolean;
  /** Drops the server's warnings, such as that a kind is deprecated. */
  quiet?: boolean;
  /** Applied to the text of each page, so that what it drops is never parsed. */
  trim?: (page: string) => string;
  /** Applied page by page, so that what it drops is never all in memory. */
  keep?: (item: JsonObject) => JsonObject | undefined;
}

export interface Listing {
  endpoint: Endpoint;
  /** Undefined for all namespaces, and for a resource that has none. */
  namespace: string | undefined;
  items: JsonObject[];
  resourceVersion: string;
  /** The preferred version and its error, if another had to be listed. */
  fallback?: { version: string; reason: string };
}

export const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';
const PAGE_SIZE = 500;

/** As https://github.com/kubernetes/client-go/blob/v0.34.0/tools/pager/pager.go */
export async function listAll(client: Client, endpoint: Endpoint, options: ListOptions): Promise<Listing> {
  const pageAfter = pager(client, endpoint, options);
  let token: string | undefined;
  async function* pages(): AsyncGenerator<JsonObject> {
    const tokens = new Set<string | undefined>();
    do {
      const page = await pageAfter(token);
      yield page;
      token = stringAt(page, 'metadata', 'continue');
      // A proxy that drops the query would have us read the first page for ever.
      if (tokens.has(token)) throw new RequestError('the server sent the same page twice');
      tokens.add(token);
    } while (token);
  }
  const collect = (from: AsyncIterable<JsonObject>): Promise<Listing> => listingOf(from, endpoint, options);
  try {
    return await collect(pages());
  } catch (error) {
    if (!token || !hasStatus(error, 410)) throw error;
    // The continue token has expired, as the next one would. A list without a limit needs none, and is one snapshot.
    return client.sendForPages(requestFor(endpoint, options), options.trim ?? String, collect);
  }
}

async function listingOf(pages: AsyncIterable<JsonObject>, endpoint: Endpoint, options: ListOptions): Promise<Listing> {
  const { namespace, keep } = options;
  const type = { apiVersion: apiVersionAt(endpoint), kind: endpoint.kind };
  const listing: Listing = { endpoint, namespace, items: [], resourceVersion: '' };
  for await (const page of pages) {
    if (at(page, 'items') === undefined) throw new RequestError('the reply is not a list of objects');
    for (const item of listAt(page, 'items').filter(isObject)) {
      paceGarbage();
      Object.assign(item, type);
      const kept = keep ? keep(item) : item;
      if (kept) listing.items.push(kept);
    }
    listing.resourceVersion = stringAt(page, 'metadata', 'resourceVersion') ?? '';
  }
  return listing;
}

function requestFor(endpoint: Endpoint, options: ListOptions, paging: Request['query'] = {}): Request {
  const { namespace, labelSelector, fieldSelector, metadataOnly, mayLag, quiet } = options;
  const resourceVersion = mayLag && !paging.continue ? '0' : undefined;
  return {
    path: resourcePath(endpoint, namespace),
    query: { ...paging, labelSelector, fieldSelector, resourceVersion },
    accept: metadataOnly ? METADATA_ONLY.replace('Metadata', 'MetadataList') : undefined,
    quiet,
  };
}

/** Asks for each page as soon as the one before has arrived, so that the server works while we parse. */
function pager(client: Client, endpoint: Endpoint, options: ListOptions): (token?: string) => Promise<JsonObject> {
  const ahead = new Map<string | undefined, Promise<JsonObject>>();

  function request(token: string | undefined): Promise<JsonObject> {
    return client.send(requestFor(endpoint, options, { limit: String(PAGE_SIZE), continue: token }), async (text) => {
      const next = guessToken(text);
      if (next !== undefined && next !== token && !ahead.has(next)) await readAhead(next);
      return options.trim?.(text) ?? text;
    });
  }

  function readAhead(token: string): Promise<void> {
    const page = request(token);
    // It is awaited later, or never if the guess was wrong.
    page.catch(() => undefined);
    ahead.set(token, page);
    // Lets the request leave before parsing takes the thread.
    return setImmediate();
  }

  return (token) => {
    const page = ahead.get(token) ?? request(token);
    ahead.delete(token);
    return page;
  };
}

/** The list's own metadata comes before the items for a built-in kind, and after them for a custom one. */
function guessToken(text: string): string | undefined {
  const first = /^\{[^{]*"metadata":\{[^{}]*"continue":"([\w=-]+)"/.exec(text.slice(0, 2000));
  return (first ?? /"metadata":\{"continue":"([\w=-]+)"[^{}]*\}\}\s*$/.exec(text.slice(-2000)))?.[1];
}

/** With a conversion webhook down, only the version that objects are stored in still lists. */
export async function listFirstWorking(
  client: Client,
  versions: readonly Endpoint[],
  options: ListOptions,
): Promise<Listing> {
  let first: { version: string; error: ApiError } | undefined;
  for (const endpoint of versions) {
    try {
      const listing = await listAll(client, endpoint, options);
      return first ? { ...listing, fallback: { version: first.version, reason: first.error.message } } : listing;
    } catch (error) {
      if (!(error instanceof ApiError) || error.status === 403) throw error;
      first ??= { version: endpoint.version, error };
    }
  }
  throw first?.error ?? new RequestError('the server does not serve the resource');
}
