export const dataOf = (events, type) => events.flatMap((event) => (event.type === type ? [event.data] : []));

export const changesBy = (events, cause) =>
  events.filter(({ type, data }) => type === 'files/changed' && data.cause.type === cause);
