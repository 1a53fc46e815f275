PROVIDER_TIMEOUT = 10  # seconds
REQUEST_LIMIT = 30  # seconds, after which the load balancer hangs up
STOCK_HOLD = 15 * 60  # seconds


def pay(order, provider):
    try:
        provider.charge(order.card, order.total, label=order.number, timeout=PROVIDER_TIMEOUT)
    except TimeoutError:
        order.release_stock()
        return "error"
    return "paid"
