// SPDX-License-Identifier: GPL-2.0
/*
 * Gives an IPv6 socket the options of both families that NetLabel would, which needs a
 * security policy that the guests lack. Write the socket's descriptor to the parameter.
 */
#include <linux/module.h>
#include <net/inet_sock.h>
#include <net/ipv6.h>

static int ip_label_attach_options(struct sock *sk)
{
	struct ip_options_rcu *v4 = kzalloc(sizeof(*v4), GFP_KERNEL);
	struct ipv6_txoptions *v6 = sock_kmalloc(sk, sizeof(*v6), GFP_KERNEL | __GFP_ZERO);

	/* The socket frees them. */
	rcu_assign_pointer(inet_sk(sk)->inet_opt, v4);
	if (!v4 || !v6)
		return -ENOMEM;
	refcount_set(&v6->refcnt, 1);
	v6->tot_len = sizeof(*v6);
	rcu_assign_pointer(inet6_sk(sk)->opt, v6);
	return 0;
}

static int ip_label_socket(const char *text, const struct kernel_param *param)
{
	struct socket *sock;
	int fd, ret = kstrtoint(text, 10, &fd);

	if (ret)
		return ret;
	sock = sockfd_lookup(fd, &ret);
	if (!sock)
		return ret;
	ret = sock->sk->sk_family == AF_INET6 ? ip_label_attach_options(sock->sk) : -EAFNOSUPPORT;
	sockfd_put(sock);
	return ret;
}

module_param_call(fd, ip_label_socket, NULL, NULL, 0200);
MODULE_DESCRIPTION("Attaches IP options to a socket as NetLabel does, for tests");
MODULE_LICENSE("GPL");
