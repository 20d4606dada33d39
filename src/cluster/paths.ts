import { RequestError } from './errors.ts';

/** One version of a resource that the server serves. */
export interface Endpoint {
  group: string;
  version: string;
  plural: string;
  kind: string;
}

export function apiVersionAt({ group, version }: Pick<Endpoint, 'group' | 'version'>): string {
  return group ? `${group}/${version}` : version;
}

export function groupPath({ group, version }: Pick<Endpoint, 'group' | 'version'>): string {
  return group ? `/apis/${segment(group)}/${segment(version)}` : `/api/${segment(version)}`;
}

export function resourcePath(
  endpoint: Endpoint,
  namespace?: string | null,
  name?: string,
  subresource?: string,
): string {
  const segments = [...(namespace ? ['namespaces', namespace] : []), endpoint.plural, name, subresource];
  return [groupPath(endpoint), ...segments.filter((part) => part !== undefined).map(segment)].join('/');
}

/** Names come from users, files and archives, and must stay one step of the URL. */
function segment(name: string): string {
  if (/^\.{0,2}$|[/%]/.test(name)) throw new RequestError(`${JSON.stringify(name)} is not a valid Kubernetes name`);
  return encodeURIComponent(Buffer.from(name).toString());
}
