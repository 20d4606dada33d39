// Objects without an owner that a platform made, known by their marks.
import { memoize } from '../json/memoize.ts';
import { isObject, type JsonObject } from '../json/value.ts';
import type { Platform } from '../kinds/platform.ts';
import { WORKLOADS } from '../kinds/resources.ts';
import { submarine } from '../kinds/submarine.ts';
import { templateOf } from '../kinds/templates.ts';
import { isTerminating, nameOf, namespaceOf, ownersOf, uidOf } from '../objects/metadata.ts';
import { belongingsIn, belongingsRequests, isQuarantined } from './belongings.ts';
import type { EvidenceRequest } from './evidence.ts';
import type { Context, Inventory } from './inventory.ts';
import { listInScope } from './lookup.ts';
import { ALL_DEPLOYMENTS } from './operators.ts';

const PLATFORMS = [submarine];
const FEWEST_MARKS = 2;

interface Marked {
  object: JsonObject;
  platform: Platform;
  marks: string[];
}

export interface PlatformObject extends Marked {
  /** The platform's Deployment in the object's namespace. Without one, the object is a leftover. */
  server: JsonObject | undefined;
  serversElsewhere: JsonObject[];
}

function marked(object: JsonObject, templates: () => JsonObject[] = () => []): Marked[] {
  if (!uidOf(object) || ownersOf(object).length > 0 || isTerminating(object) || isQuarantined(object)) return [];
  return PLATFORMS.map((platform) => ({ object, platform, marks: platform.marks(object, templates) })).filter(
    ({ marks }) => marks.length >= FEWEST_MARKS,
  );
}

const markedJobs = memoize(({ selected }: Inventory) =>
  selected.flatMap(({ raw, roles }) => marked(raw, () => roles.map((role) => templateOf(raw, role)).filter(isObject))),
);

const markedIn = (context: Context): Marked[] => [
  ...markedJobs(context.inventory),
  ...belongingsIn(context).flatMap((object) => marked(object)),
];

export function platformRequests(context: Context): EvidenceRequest[] {
  const servers = [listInScope(WORKLOADS.Deployment, context), { ...ALL_DEPLOYMENTS, optional: true }];
  return [...belongingsRequests(context), ...(markedIn(context).length > 0 ? servers : [])];
}

/** Empty if Deployments cannot be read, as the server may then be there. */
export function platformObjectsIn(context: Context): PlatformObject[] {
  const near = context.evidence.value(listInScope(WORKLOADS.Deployment, context));
  if (!near) return [];
  const all = context.evidence.value(ALL_DEPLOYMENTS) ?? near;
  return markedIn(context).map((one) => {
    const servers = all.filter((deployment) => nameOf(deployment) === one.platform.server);
    const server = servers.find((deployment) => namespaceOf(deployment) === namespaceOf(one.object));
    return { ...one, server, serversElsewhere: servers.filter((other) => other !== server) };
  });
}
