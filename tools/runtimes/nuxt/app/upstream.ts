/** A request names its upstream by port, so that the URL is nowhere in it. */
export const upstream = (port: unknown) => `http://127.0.0.1:${Number(port)}/stock?key=SECRET`;
