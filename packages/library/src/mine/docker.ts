import { networkContains, parseIp, parseNetwork } from '@brine/match';
import { defineFunction, InvocationError, param } from '@brine/plugin';
import { Dict, dict, dictAt, includes, listAt, str, Tuple, textAt, type Value } from '@brine/values';
import { get } from './get.ts';

const dictsIn = (items: readonly Value[] = []): Dict[] => items.filter((item) => item instanceof Dict);

function hostAddresses(host: Dict, interfaces: string[] | null, cidrs: string[] | null): string[] {
  const networks = cidrs?.map((cidr) => {
    const network = parseNetwork(cidr);
    if (!network) throw new InvocationError(`'${cidr}' is not a network`);
    return network;
  });
  const chosen = [...(dictAt(host, 'interfaces') ?? [])].filter(
    ([name]) => !interfaces?.length || interfaces.includes(str(name)),
  );
  const addresses = dictsIn(chosen.map(([, details]) => details))
    .flatMap((details) => dictsIn(listAt(details, 'inet')))
    .map((inet) => textAt(inet, 'address') ?? '');
  return [...new Set(addresses)].filter((text) => {
    const address = parseIp(text);
    return !networks?.length || networks.some((network) => address && networkContains(network, address));
  });
}

/** What `parent` holds under `key`, which is `blank` if it held nothing. */
function slot<T extends Value>(parent: Dict, key: Value, blank: T): T {
  if (!parent.has(key)) parent.set(key, blank);
  return parent.get(key) as T;
}

export const getDocker = defineFunction({
  name: 'mine.get_docker',
  doc: "Gives the addresses at which containers are reached, by image and port, from the mine's `docker.ps` entries.",
  params: { interfaces: param.texts(null), cidrs: param.texts(null), with_container_id: param.flag(false) },
  run(context, { interfaces, cidrs, with_container_id }) {
    const images = new Dict();
    for (const report of dictsIn(get.call(context, { tgt: '*', fun: 'docker.ps' }).values())) {
      const host = report.pop('host');
      const everywhere = hostAddresses(host instanceof Dict ? host : dict(), interfaces, cidrs);
      for (const container of dictsIn(report.values())) {
        const image = slot(images, container.get('Image') ?? null, new Dict());
        for (const port of dictsIn(listAt(container, 'Ports'))) {
          const bound = textAt(port, 'IP');
          for (const address of bound === '0.0.0.0' ? everywhere : bound ? [bound] : []) {
            const place = `${address}:${str(port.get('PublicPort') ?? null)}`;
            const item = with_container_id ? new Tuple([place, dictAt(container, 'Info')?.get('Id') ?? null]) : place;
            const places = slot<Value[]>(slot(image, 'ipv4', new Dict()), port.get('PrivatePort') ?? null, []);
            if (!includes(places, item)) places.push(item);
          }
        }
      }
    }
    return images;
  },
});
