import { SALT_VERSION_INFO } from '@brine/grains';
import { defineFunction, param } from '@brine/plugin';

const DATED = `hydrogen:2014.1 helium:2014.7 lithium:2015.5 beryllium:2015.8 boron:2016.3 carbon:2016.11 nitrogen:2017.7
  oxygen:2018.3 fluorine:2019.2`;
/** From 3000 on, each element is one release. */
const NUMBERED = `neon sodium magnesium aluminium silicon phosphorus sulfur chlorine argon potassium calcium scandium
  titanium vanadium chromium manganese iron cobalt nickel copper zinc gallium germanium arsenic selenium bromine krypton
  rubidium strontium yttrium zirconium niobium molybdenum technetium ruthenium rhodium palladium silver cadmium indium
  tin antimony tellurium iodine xenon cesium barium lanthanum cerium praseodymium neodymium promethium samarium europium
  gadolinium terbium dysprosium holmium erbium thulium ytterbium lutetium hafnium tantalum tungsten rhenium osmium
  iridium platinum gold mercury thallium lead bismuth polonium astatine radon francium radium actinium thorium
  protactinium uranium neptunium plutonium americium curium berkelium californium einsteinium fermium mendelevium
  nobelium lawrencium rutherfordium dubnium seaborgium bohrium hassium meitnerium darmstadtium roentgenium copernicium
  nihonium flerovium moscovium livermorium tennessine oganesson`;

function releaseOf(codeName: string): string | null {
  const name = codeName.toLowerCase();
  const index = NUMBERED.split(/\s+/).indexOf(name);
  if (index >= 0) return String(3000 + index);
  const dated = DATED.split(/\s+/).map((entry) => entry.split(':'));
  return dated.find(([element]) => element === name)?.[1] ?? null;
}

const params = { name: param.text() };

function comparison(name: string, relation: string, sign: number) {
  return defineFunction({
    name: `salt_version.${name}`,
    doc: `Whether the Salt release that Brine follows is ${relation} the one with this code name, such as Sulfur.`,
    params,
    run(_, args) {
      const release = releaseOf(args.name);
      return release !== null && Math.sign((SALT_VERSION_INFO[0] as number) - Number.parseInt(release, 10)) === sign;
    },
  });
}

export const versionFunctions = [
  defineFunction({
    name: 'salt_version.get_release_number',
    doc: 'Gives the number of the Salt release with this code name, or None.',
    params,
    run: (_, { name }) => releaseOf(name),
  }),
  comparison('equal', 'the same as', 0),
  comparison('greater_than', 'later than', 1),
  comparison('less_than', 'earlier than', -1),
];
