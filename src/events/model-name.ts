/** The part of a model's name before its first slash. */
export const providerName = (model: string): string => model.slice(0, model.indexOf('/'));
