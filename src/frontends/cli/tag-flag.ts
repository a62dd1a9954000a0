import { InvalidArgumentError, Option } from 'commander';
import { groupingTag, type Tags } from '../../events/tags.js';

/** The flag `--tag <name=value>`. It may be repeated, and gives the option `tags`. */
export class TagOption extends Option {
  constructor(help: string) {
    super('--tag <name=value>', `${help}; may be repeated`);
    this.argParser(addTag);
  }

  override attributeName(): string {
    return 'tags';
  }
}

/** Makes the parser of `--by`, which takes `tag:<name>` and these other words. */
export function groupingParser(...words: string[]): (text: string) => string {
  return (text) => {
    if (words.includes(text) || groupingTag(text)) return text;
    throw new InvalidArgumentError(`Allowed choices are ${[...words, 'tag:<name>'].join(', ')}.`);
  };
}

function addTag(text: string, earlier: Tags | undefined): Tags {
  if (text === 'none') return {};

  const [, name, value] = text.match(/^([^=]+)=(.+)$/s) ?? [];
  if (!name || !value) throw new InvalidArgumentError('Expected a name and a value, such as user=42.');
  if (earlier && Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`The tag ${name} is given twice.`);
  return { ...earlier, [name]: value };
}
