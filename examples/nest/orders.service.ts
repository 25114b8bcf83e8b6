import { Injectable } from '@nestjs/common';
import { CircuitBroken, ResilientFetchClient } from 'ofetch-breaker';
import { Upstreams } from './upstreams.module';

interface Stock {
  inStock: number;
}

interface Quote {
  carrier: string;
  price: number;
}

const FLAT_RATE: Quote = { carrier: 'flat rate', price: 9.9 };

@Injectable()
export class OrdersService {
  private readonly inventory: ResilientFetchClient;
  private readonly shippingURL: string;

  constructor(client: ResilientFetchClient, upstreams: Upstreams) {
    const baseURL = upstreams.inventory.url;
    this.inventory = client.create({ baseURL, timeout: 1000, circuit: { name: 'inventory' } });
    this.shippingURL = upstreams.shipping.url;
  }

  async find(id: number) {
    const [{ inStock }, shipping] = await Promise.all([this.stock(id), this.quote(id)]);
    return { id, inStock, shipping };
  }

  /** Through the client. An order is no use without it, so its errors reach the caller. */
  private stock(id: number) {
    return this.inventory.fetch<Stock>(`/stock/${id}`);
  }

  /** Through a decorated method, which could as well call an SDK or a database. */
  @CircuitBroken({ timeout: 1000, fallback: () => FLAT_RATE })
  private async quote(id: number): Promise<Quote> {
    const response = await fetch(`${this.shippingURL}/quotes/${id}`);
    if (!response.ok) throw new Error(`Shipping answered ${response.status}`);
    return response.json();
  }
}
