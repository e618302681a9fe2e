# SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note

name: rdma_cm
protocol: genetlink-legacy
uapi-header: rdma/rdma_cm_netlink.h

doc: |
  Administration of the RDMA connection manager. Everything belongs to the
  caller's network namespace, and changes need CAP_NET_ADMIN there. A refused
  request changes nothing, and its extended ack says why and points at the
  attribute.

definitions:
  - type: const
    name: max-rules
    value: 1024
  - type: enum
    name: roce-policy
    header: rdma/rdma_cm_options.h
    entries: [ none, default, by-route, v1, v2 ]
  - type: enum
    name: gid-type
    entries: [ infiniband, roce-v1, roce-v2-ipv4, roce-v2-ipv6 ]
  - type: flags
    name: roce-version
    entries: [ v1, v2 ]
  - type: enum
    name: decider
    entries: [ port, rule, id ]

attribute-sets:
  - name: rdma_cm
    attributes:
      - name: device
        doc: The name of an RDMA device.
        type: string
      - name: port
        type: u32
      - name: slot
        doc: The index of an entry in its port's GID table.
        type: u32
      - name: gid
        type: binary
        display-hint: ipv6
        checks:
          exact-len: 16
      - name: gid-type
        type: u32
        enum: gid-type
      - name: ifindex
        type: u32
      - name: policy
        doc: Never none.
        type: u32
        enum: roce-policy
      - name: versions
        doc: Those that the port has.
        type: u32
        enum: roce-version
      - name: default-version
        doc: The port's default_roce_mode.
        type: u32
        enum: roce-version
      - name: prefix
        doc: 4 or 16 bytes, with no bit set beyond the length.
        type: binary
      - name: prefix-len
        type: u8
      - name: port-policy
        type: nest
        nested-attributes: port-policy
        multi-attr: true
      - name: rule
        type: nest
        nested-attributes: rule
        multi-attr: true
      - name: destination
        doc: 4 or 16 bytes.
        type: binary
      - name: source
        doc: A local address of the destination's family.
        type: binary
      - name: by-gateway
        type: flag
      - name: decider
        doc: Whose policy counts.
        type: u32
        enum: decider
      - name: reason
        doc: Why a connection would fail; one of the stable names of rdma/cm_reason_list.h.
        type: string
      - name: error
        doc: The errno that goes with the reason, positive.
        type: u32
      - name: via
        doc: The address of a proxy; 4 or 16 bytes.
        type: binary
      - name: proxy
        type: nest
        nested-attributes: proxy
        multi-attr: true
      - name: replace
        doc: The prefix may have a rule already.
        type: flag
      - name: destination-port
        doc: A TCP port.
        type: u32
      - name: mapped
        doc: The address that a port mapper gave for the destination; 4 or 16 bytes.
        type: binary
      - name: mapped-port
        type: u32
  - name: proxy
    subset-of: rdma_cm
    attributes:
      - name: prefix
      - name: prefix-len
      - name: via
  - name: port-policy
    subset-of: rdma_cm
    attributes:
      - name: device
      - name: port
      - name: policy
  - name: rule
    subset-of: rdma_cm
    attributes:
      - name: prefix
      - name: prefix-len
      - name: policy

operations:
  list:
    - name: gid-get
      doc: List the GID entries, in the order in which lookups prefer them.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ device, port, slot, gid, gid-type, ifindex ]
    - name: port-get
      doc: List the RoCE ports.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ device, port, policy, versions, default-version ]
    - name: port-set
      doc: Set a RoCE port's policy. It cannot name a version that the port lacks.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ device, port, policy ]
    - name: rule-get
      doc: List the rules, IPv4 first and longest prefix first.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ prefix, prefix-len, policy ]
    - name: rule-add
      doc: Add a rule.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len, policy, replace ]
    - name: rule-del
      doc: Delete a rule.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len ]
    - name: policy-replace
      doc: Replace all port policies and all rules, in one step.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ port-policy, rule ]
    - name: route-get
      doc: |
        Say what a connection would use, without sending anything. In the request,
        policy stands for the id's option and ifindex for the scope of a
        link-local address. The reply has as much as was found; reason and error
        if the connection would fail; and no GID entry on iWARP.
      attribute-set: rdma_cm
      do:
        request:
          attributes: [ destination, source, ifindex, policy ]
        reply:
          attributes: [ destination, source, ifindex, by-gateway, device, port, slot, gid,
                        gid-type, policy, decider, prefix, prefix-len, reason, error, via ]
    - name: proxy-get
      doc: List the destinations whose CM messages go to a proxy, in the rules' order.
      attribute-set: rdma_cm
      dump:
        reply:
          attributes: [ prefix, prefix-len, via ]
    - name: proxy-add
      doc: Name a prefix's proxy.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len, via, replace ]
    - name: proxy-del
      doc: Forget a prefix's proxy.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ prefix, prefix-len ]
    - name: proxy-replace
      doc: Replace all proxies, in one step.
      attribute-set: rdma_cm
      flags: [ uns-admin-perm ]
      do:
        request:
          attributes: [ proxy ]
    - name: mapping-outcome
      doc: |
        An iWARP connect about which the port mapper was asked has ended; error
        is 0 if it succeeded. Sent in the initial network namespace, before the
        consumer is told. Joining the group needs CAP_NET_ADMIN.
      attribute-set: rdma_cm
      mcgrp: port-mapper
      event:
        attributes: [ destination, destination-port, mapped, mapped-port, error ]

mcast-groups:
  list:
    - name: port-mapper
