def cache_key(product):
    return f"price:{product.id}"


def price_of(product, cache):
    return cache.get_or_set(cache_key(product), product.compute_price, seconds=3600)


def invoice_line(product, count, cache):
    return count * price_of(product, cache)
