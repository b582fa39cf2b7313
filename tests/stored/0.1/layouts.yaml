# How version 0.1 laid out specs of all 17 kinds, written by that version's own code. Add folders for later versions, never change a file.
#
# Each layout has the hash of every path, the paths that are fixed, the lists that are managed whole, and the default name.
kind: Vpc
spec: {"amazonProvidedIpv6CidrBlock":true,"cidrBlock":"10.30.0.0/16","enableDnsHostnames":true,"enableDnsSupport":true,"instanceTenancy":"default","secondaryCidrBlocks":["100.64.0.0/16"]}
layout: {"defaultName":null,"fixed":["cidrBlock"],"hashes":{"amazonProvidedIpv6CidrBlock":"b5bea41b6c623f7c","cidrBlock":"e5f7fae838f73634","enableDnsHostnames":"b5bea41b6c623f7c","enableDnsSupport":"b5bea41b6c623f7c","instanceTenancy":"1080a60800d9e5bd","secondaryCidrBlocks[100.64.0.0/16]":"b5bea41b6c623f7c"},"lists":["secondaryCidrBlocks"],"request":"c5c9b71a72742c69"}
---
kind: Vpc
spec: {"amazonProvidedIpv6CidrBlock":false,"cidrBlock":"10.30.0.0/16","enableDnsHostnames":false,"enableDnsSupport":false,"instanceTenancy":"default","secondaryCidrBlocks":["100.65.0.0/16","100.66.0.0/16"]}
layout: {"defaultName":null,"fixed":["cidrBlock"],"hashes":{"amazonProvidedIpv6CidrBlock":"fcbcf165908dd18a","cidrBlock":"e5f7fae838f73634","enableDnsHostnames":"fcbcf165908dd18a","enableDnsSupport":"fcbcf165908dd18a","instanceTenancy":"1080a60800d9e5bd","secondaryCidrBlocks[100.65.0.0/16]":"b5bea41b6c623f7c","secondaryCidrBlocks[100.66.0.0/16]":"b5bea41b6c623f7c"},"lists":["secondaryCidrBlocks"],"request":"df59130eacad609d"}
---
kind: Vpc
spec: {"cidrBlock":"10.0.0.0/16","instanceTenancy":"dedicated"}
layout: {"defaultName":null,"fixed":["cidrBlock","instanceTenancy"],"hashes":{"cidrBlock":"bb550a8a72fa9f67","instanceTenancy":"eefaa9bac50187fd"},"lists":[],"request":"21fa18eb7ca371a5"}
---
kind: Subnet
spec: {"assignIpv6AddressOnCreation":true,"availabilityZone":"us-east-1a","cidrBlock":"10.31.1.0/24","enableDns64":false,"enableResourceNameDnsAAAARecordOnLaunch":false,"enableResourceNameDnsARecordOnLaunch":false,"ipv6CidrBlockIndex":1,"mapPublicIpOnLaunch":true,"privateDnsHostnameTypeOnLaunch":"ip-name","vpc":{"name":"public"}}
layout: {"defaultName":null,"fixed":["availabilityZone","cidrBlock","vpc"],"hashes":{"assignIpv6AddressOnCreation":"b5bea41b6c623f7c","availabilityZone":"345d93400b96d826","cidrBlock":"1116dafc35a101ea","enableDns64":"fcbcf165908dd18a","enableResourceNameDnsAAAARecordOnLaunch":"fcbcf165908dd18a","enableResourceNameDnsARecordOnLaunch":"fcbcf165908dd18a","ipv6CidrBlockIndex":"6b86b273ff34fce1","mapPublicIpOnLaunch":"b5bea41b6c623f7c","privateDnsHostnameTypeOnLaunch":"c390b43234b83ce1","vpc":"0190bfdc0d1db601"},"lists":[],"request":"c620ad67907056bb"}
---
kind: Subnet
spec: {"assignIpv6AddressOnCreation":false,"availabilityZone":"us-east-1a","cidrBlock":"10.31.1.0/24","enableDns64":true,"enableResourceNameDnsAAAARecordOnLaunch":true,"enableResourceNameDnsARecordOnLaunch":true,"ipv6CidrBlockIndex":2,"mapPublicIpOnLaunch":false,"privateDnsHostnameTypeOnLaunch":"resource-name","vpc":{"name":"public"}}
layout: {"defaultName":null,"fixed":["availabilityZone","cidrBlock","vpc"],"hashes":{"assignIpv6AddressOnCreation":"fcbcf165908dd18a","availabilityZone":"345d93400b96d826","cidrBlock":"1116dafc35a101ea","enableDns64":"b5bea41b6c623f7c","enableResourceNameDnsAAAARecordOnLaunch":"b5bea41b6c623f7c","enableResourceNameDnsARecordOnLaunch":"b5bea41b6c623f7c","ipv6CidrBlockIndex":"d4735e3a265e16ee","mapPublicIpOnLaunch":"fcbcf165908dd18a","privateDnsHostnameTypeOnLaunch":"5262bd309a50deb1","vpc":"0190bfdc0d1db601"},"lists":[],"request":"da4fc6d66037faf8"}
---
kind: Subnet
spec: {"availabilityZoneId":"use1-az1","ipv6CidrBlock":"2001:DB8::/64","ipv6Native":true,"vpc":{"id":"vpc-1"}}
layout: {"defaultName":null,"fixed":["availabilityZoneId","ipv6Native","vpc"],"hashes":{"availabilityZoneId":"210b74804ef6a3d0","ipv6CidrBlock":"121a49509c8b95bb","ipv6Native":"b5bea41b6c623f7c","vpc":"ae2c4e14a08e04f3"},"lists":[],"request":"102bdd0c5771a597"}
---
kind: InternetGateway
spec: {"vpc":{"name":"online"}}
layout: {"defaultName":null,"fixed":[],"hashes":{"vpc":"157ab50ddc9ad8c1"},"lists":[],"request":"69af46a6cb184b56"}
---
kind: InternetGateway
spec: {"vpc":{"name":"offline"}}
layout: {"defaultName":null,"fixed":[],"hashes":{"vpc":"99ec09aea35f90ab"},"lists":[],"request":"ae691024fa51d1da"}
---
kind: ElasticIp
spec: {}
layout: {"defaultName":null,"fixed":[],"hashes":{},"lists":[],"request":"64fc2d67776675f0"}
---
kind: ElasticIp
spec: {"instance":{"name":"web"},"networkBorderGroup":"us-east-1","publicIpv4Pool":"amazon"}
layout: {"defaultName":null,"fixed":["networkBorderGroup","publicIpv4Pool"],"hashes":{"instance":"ffcf2655e0af6071","networkBorderGroup":"57fc100527546ef0","publicIpv4Pool":"8d16493c4ac3d5ca"},"lists":[],"request":"19aeda56ac50d5c1"}
---
kind: NatGateway
spec: {"connectivityType":"public","elasticIp":{"name":"outbound"},"subnet":{"name":"outbound"}}
layout: {"defaultName":null,"fixed":["connectivityType","elasticIp","subnet"],"hashes":{"connectivityType":"b78532572a08261c","elasticIp":"6983e97564e66f2b","subnet":"6983e97564e66f2b"},"lists":[],"request":"3a13ad72b9c5d4d3"}
---
kind: NatGateway
spec: {"connectivityType":"private","privateIpAddress":"10.0.0.9","subnet":{"name":"a"}}
layout: {"defaultName":null,"fixed":["connectivityType","privateIpAddress","subnet"],"hashes":{"connectivityType":"24ed65044b6346a4","privateIpAddress":"db49a6d8f3ff1374","subnet":"90d1d495ce910c90"},"lists":[],"request":"f0a36ecd989358c2"}
---
kind: RouteTable
spec: {"routes":[{"destinationCidrBlock":"0.0.0.0/0","internetGateway":{"name":"routed"}},{"destinationIpv6CidrBlock":"::/0","internetGateway":{"name":"routed"}}],"subnets":[{"name":"routed"}],"vpc":{"name":"routed"}}
layout: {"defaultName":null,"fixed":["vpc"],"hashes":{"routes[0.0.0.0/0]":"40015d765c9fda89","routes[::/0]":"40015d765c9fda89","subnets[id-routed]":"b5bea41b6c623f7c","vpc":"40015d765c9fda89"},"lists":["routes","subnets"],"request":"84f5c9db2d64fcbe"}
---
kind: RouteTable
spec: {"routes":[{"destinationCidrBlock":"198.51.100.0/24","internetGateway":{"name":"routed"}},{"destinationIpv6CidrBlock":"::/0","internetGateway":{"name":"routed"}}],"subnets":[],"vpc":{"name":"routed"}}
layout: {"defaultName":null,"fixed":["vpc"],"hashes":{"routes[198.51.100.0/24]":"40015d765c9fda89","routes[::/0]":"40015d765c9fda89","vpc":"40015d765c9fda89"},"lists":["routes","subnets"],"request":"954a24e552daca72"}
---
kind: RouteTable
spec: {"routes":[{"destinationPrefixListId":"pl-1","natGateway":{"name":"n"}},{"destinationCidrBlock":"10.9.0.1/16","transitGatewayId":"tgw-1"}],"vpc":{"name":"a"}}
layout: {"defaultName":null,"fixed":["vpc"],"hashes":{"routes[10.9.0.0/16]":"391a7ef6599a07dd","routes[pl-1]":"2238dd3b705335b5","vpc":"90d1d495ce910c90"},"lists":["routes"],"request":"28a0ab3a689966cd"}
---
kind: SecurityGroup
spec: {"description":"HTTPS and gossip","egress":[{"cidrBlocks":["10.0.0.0/8"],"protocol":"all"}],"ingress":[{"cidrBlocks":["10.0.0.0/8"],"description":"HTTPS","fromPort":443,"ipv6CidrBlocks":["2001:db8::/32"],"protocol":"tcp"},{"fromPort":8000,"protocol":"tcp","securityGroups":[{"name":"firewall-clients"}],"toPort":8080},{"description":"gossip","fromPort":7946,"protocol":"udp","securityGroups":[{"name":"firewall"}]},{"cidrBlocks":["10.32.0.0/16"],"fromPort":8,"protocol":"icmp","toPort":0}],"name":"example-firewall-1","vpc":{"name":"firewall"}}
layout: {"defaultName":"web-main-169aa4b6b6","fixed":["description","name","vpc"],"hashes":{"description":"4b4a3923d5ad0236","egress[all 10.0.0.0/8]":"12ae32cb1ec02d01","ingress[icmp 8/0 10.32.0.0/16]":"12ae32cb1ec02d01","ingress[tcp 443 10.0.0.0/8]":"1c281f15ce337955","ingress[tcp 443 2001:db8::/32]":"1c281f15ce337955","ingress[tcp 8000-8080 id-firewall-clients]":"12ae32cb1ec02d01","ingress[udp 7946 id-firewall]":"091a0adcd22568db","name":"315f17435d2884af","vpc":"9bce6be81452b8ea"},"lists":["egress","ingress"],"request":"34423f9dedbbaaec"}
---
kind: SecurityGroup
spec: {"description":"HTTPS and gossip","egress":[{"cidrBlocks":["0.0.0.0/0"],"fromPort":443,"protocol":"tcp"}],"ingress":[{"cidrBlocks":["10.0.0.0/8","192.168.0.0/16"],"description":"HTTPS from inside","fromPort":443,"protocol":"tcp"},{"fromPort":9000,"protocol":"tcp","securityGroups":[{"name":"firewall-clients"}]},{"description":"gossip","fromPort":7946,"protocol":"udp","securityGroups":[{"name":"firewall"}]}],"name":"example-firewall-1","vpc":{"name":"firewall"}}
layout: {"defaultName":"web-main-169aa4b6b6","fixed":["description","name","vpc"],"hashes":{"description":"4b4a3923d5ad0236","egress[tcp 443 0.0.0.0/0]":"12ae32cb1ec02d01","ingress[tcp 443 10.0.0.0/8]":"b35953dda2e2ef41","ingress[tcp 443 192.168.0.0/16]":"b35953dda2e2ef41","ingress[tcp 9000 id-firewall-clients]":"12ae32cb1ec02d01","ingress[udp 7946 id-firewall]":"091a0adcd22568db","name":"315f17435d2884af","vpc":"9bce6be81452b8ea"},"lists":["egress","ingress"],"request":"811f11e15175cfb1"}
---
kind: SecurityGroup
spec: {"egress":[],"ingress":[{"fromPort":80,"prefixListIds":["pl-1"],"protocol":6}],"vpc":{"name":"a","namespace":"network"}}
layout: {"defaultName":"web-main-1f7a75d7ec","fixed":["vpc"],"hashes":{"ingress[tcp 80 pl-1]":"12ae32cb1ec02d01","vpc":"90d1d495ce910c90"},"lists":["egress","ingress"],"request":"671fb9d5e3e48f94"}
---
kind: VpcEndpoint
spec: {"policyDocument":{"Statement":[{"Action":"s3:GetObject","Effect":"Allow","Principal":"*","Resource":"*"}],"Version":"2012-10-17"},"routeTables":[{"name":"storage"}],"serviceName":"com.amazonaws.us-east-1.s3","vpc":{"name":"storage"},"vpcEndpointType":"Gateway"}
layout: {"defaultName":null,"fixed":["serviceName","vpc","vpcEndpointType"],"hashes":{"policyDocument":"d94dbe07de07f6cd","routeTables[id-storage]":"b5bea41b6c623f7c","serviceName":"d78611752b8e0c71","vpc":"682719ca4e2763cf","vpcEndpointType":"ab2d4d7831f46b51"},"lists":["routeTables"],"request":"6e7b502289143276"}
---
kind: VpcEndpoint
spec: {"policyDocument":{"Statement":[{"Action":["s3:GetObject","s3:PutObject"],"Effect":"Allow","Principal":"*","Resource":"*"}],"Version":"2012-10-17"},"routeTables":[],"serviceName":"com.amazonaws.us-east-1.s3","vpc":{"name":"storage"},"vpcEndpointType":"Gateway"}
layout: {"defaultName":null,"fixed":["serviceName","vpc","vpcEndpointType"],"hashes":{"policyDocument":"a1a69c1a21712f4e","serviceName":"d78611752b8e0c71","vpc":"682719ca4e2763cf","vpcEndpointType":"ab2d4d7831f46b51"},"lists":["routeTables"],"request":"44fa22aacbd63da7"}
---
kind: VpcEndpoint
spec: {"policyDocument":"","privateDnsEnabled":true,"securityGroups":[{"name":"g"}],"serviceName":"com.amazonaws.us-east-1.s3","subnets":[{"name":"a"}],"vpc":{"name":"a"},"vpcEndpointType":"Interface"}
layout: {"defaultName":null,"fixed":["serviceName","vpc","vpcEndpointType"],"hashes":{"policyDocument":"44136fa355b3678a","privateDnsEnabled":"b5bea41b6c623f7c","securityGroups[id-g]":"b5bea41b6c623f7c","serviceName":"d78611752b8e0c71","subnets[id-a]":"b5bea41b6c623f7c","vpc":"90d1d495ce910c90","vpcEndpointType":"882616e2bcd0dbbd"},"lists":["securityGroups","subnets"],"request":"9a3a8734418e2bf2"}
---
kind: KeyPair
spec: {"name":"example-operators-1","publicKeyMaterial":"ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPvvwrxj9nSw/zUrk34WRuKY5GNUNF5Xrq2QTU4Pu0bc operators"}
layout: {"defaultName":"web-main-a0b97a74e9","fixed":["name","publicKeyMaterial"],"hashes":{"name":"6a2a4e16d8a3c765","publicKeyMaterial":"2455ec3986a0df96"},"lists":[],"request":"422766f47c5728e8"}
---
kind: Instance
spec: {"allowRestart":true,"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"encrypted":true,"iops":3000,"throughput":125,"volumeSize":30,"volumeType":"gp3"}}],"image":{"name":"al2023-ami-2023*-x86_64","owner":"amazon"},"instanceInitiatedShutdownBehavior":"stop","instanceProfile":{"name":"server"},"instanceType":"t3.micro","keyPair":{"name":"server"},"metadataOptions":{"httpPutResponseHopLimit":1,"instanceMetadataTags":"disabled"},"monitoring":false,"securityGroups":[{"name":"server-blue"}],"sourceDestCheck":true,"state":"Running","subnet":{"name":"server"},"userDataFrom":{"secretKeyRef":{"key":"blue","name":"server"}}}
layout: {"defaultName":null,"fixed":["blockDeviceMappings.source[/dev/xvda]","image","keyPair","subnet"],"hashes":{"blockDeviceMappings.source[/dev/xvda]":"3356a0683b2e2285","blockDeviceMappings[/dev/xvda]":"d57fcc54af1389c9","image":"b238722e1e50e56c","instanceInitiatedShutdownBehavior":"6f2be2fe58ca2ba4","instanceProfile":"430603c8e40d8004","instanceType":"2301989377a31163","keyPair":"430603c8e40d8004","metadataOptions.httpPutResponseHopLimit":"6b86b273ff34fce1","metadataOptions.instanceMetadataTags":"f693b9deb860600f","monitoring":"fcbcf165908dd18a","securityGroups":"354778cefd36c81e","sourceDestCheck":"b5bea41b6c623f7c","state":"15ce6468cd8f7458","subnet":"430603c8e40d8004","userData":"3aae004f448787fc"},"lists":[],"request":"ae49d067571a7a75"}
---
kind: Instance
spec: {"allowRestart":true,"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"encrypted":true,"iops":4000,"throughput":250,"volumeSize":30,"volumeType":"gp3"}}],"image":{"name":"al2023-ami-2023*-x86_64","owner":"amazon"},"instanceInitiatedShutdownBehavior":"terminate","instanceProfile":{},"instanceType":"t3.small","keyPair":{"name":"server"},"metadataOptions":{"httpPutResponseHopLimit":2,"instanceMetadataTags":"enabled"},"monitoring":true,"securityGroups":[{"name":"server-green"}],"sourceDestCheck":false,"state":"Running","subnet":{"name":"server"},"userDataFrom":{"secretKeyRef":{"key":"green","name":"server"}}}
layout: {"defaultName":null,"fixed":["blockDeviceMappings.source[/dev/xvda]","image","keyPair","subnet"],"hashes":{"blockDeviceMappings.source[/dev/xvda]":"3356a0683b2e2285","blockDeviceMappings[/dev/xvda]":"813b93dbfe3e2c94","image":"b238722e1e50e56c","instanceInitiatedShutdownBehavior":"69af7910652c11d2","instanceProfile":"12ae32cb1ec02d01","instanceType":"6e16e2ff035bac90","keyPair":"430603c8e40d8004","metadataOptions.httpPutResponseHopLimit":"d4735e3a265e16ee","metadataOptions.instanceMetadataTags":"6e30bc5c15355679","monitoring":"b5bea41b6c623f7c","securityGroups":"83a4506c297319d6","sourceDestCheck":"fcbcf165908dd18a","state":"15ce6468cd8f7458","subnet":"430603c8e40d8004","userData":"7f3e916bf628c503"},"lists":[],"request":"5dbba0e0a756b79b"}
---
kind: Instance
spec: {"disableApiStop":false,"disableApiTermination":true,"ebsOptimized":true,"image":{"id":"ami-1"},"instanceType":"t3.micro","metadataOptions":{"httpEndpoint":"disabled","httpTokens":"required"},"privateIpAddress":"10.0.0.9","state":"Stopped","subnet":{"name":"a"},"userData":"echo"}
layout: {"defaultName":null,"fixed":["image","privateIpAddress","subnet"],"hashes":{"disableApiStop":"fcbcf165908dd18a","disableApiTermination":"b5bea41b6c623f7c","ebsOptimized":"b5bea41b6c623f7c","image":"ac45d6b9828306b9","instanceType":"2301989377a31163","metadataOptions.httpEndpoint":"f693b9deb860600f","metadataOptions.httpTokens":"cf51937bad8b2f69","privateIpAddress":"db49a6d8f3ff1374","state":"f4a4aa0438cc1150","subnet":"90d1d495ce910c90","userData":"2cce4a684da298d9"},"lists":[],"request":"aba8aa328deb6c37"}
---
kind: Volume
spec: {"attachment":{"device":"/dev/sdf","instance":{"name":"database"}},"availabilityZone":"us-east-1a","encrypted":true,"iops":3000,"size":100,"throughput":250,"volumeType":"gp3"}
layout: {"defaultName":null,"fixed":["availabilityZone","encrypted"],"hashes":{"attachment":"87777d354b46aa9b","availabilityZone":"345d93400b96d826","encrypted":"b5bea41b6c623f7c","iops":"a176eeb31e601c38","size":"ad57366865126e55","throughput":"1e472b39b105d349","volumeType":"efd5b1f36269e080"},"lists":[],"request":"2eeeeb384fbde065"}
---
kind: Volume
spec: {"attachment":{"device":"/dev/sdg","instance":{"name":"database"}},"availabilityZone":"us-east-1a","encrypted":true,"iops":4000,"size":200,"volumeType":"io2"}
layout: {"defaultName":null,"fixed":["availabilityZone","encrypted"],"hashes":{"attachment":"83583e790e5c6782","availabilityZone":"345d93400b96d826","encrypted":"b5bea41b6c623f7c","iops":"b090147020e03353","size":"27badc983df1780b","volumeType":"84c69be587d07e41"},"lists":[],"request":"ca9961934ae19bdd"}
---
kind: Volume
spec: {"attachment":{},"availabilityZone":"us-east-1a","encrypted":true,"kmsKeyId":"arn:aws:kms:us-east-1:1:key/1","snapshotId":"snap-1"}
layout: {"defaultName":null,"fixed":["availabilityZone","encrypted","kmsKeyId","snapshotId"],"hashes":{"attachment":"12ae32cb1ec02d01","availabilityZone":"345d93400b96d826","encrypted":"b5bea41b6c623f7c","kmsKeyId":"bbd28a2bed018f3c","snapshotId":"fd3a8900cfbb5bcb"},"lists":[],"request":"4fe21db96b100cc9"}
---
kind: LaunchTemplate
spec: {"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"deleteOnTermination":true,"encrypted":true,"iops":3000,"throughput":125,"volumeSize":30,"volumeType":"gp3"}},{"deviceName":"/dev/sdf","ebs":{"volumeSize":100,"volumeType":"gp3"}}],"disableApiStop":true,"disableApiTermination":true,"ebsOptimized":false,"image":{"name":"al2023-ami-2023*-x86_64","owner":"amazon"},"instanceInitiatedShutdownBehavior":"stop","instanceMarketOptions":{},"instanceProfile":{"name":"workers"},"instanceType":"t3.small","keyPair":{"name":"workers"},"metadataOptions":{"httpProtocolIpv6":"disabled","httpPutResponseHopLimit":1,"instanceMetadataTags":"disabled"},"monitoring":false,"name":"example-workers-1","networkInterfaces":[],"securityGroups":[{"name":"workers-blue"}],"tagSpecifications":[{"resourceType":"instance","tags":{"role":"worker"}}],"userData":"#!/bin/sh\necho hello\n"}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"blockDeviceMappings[/dev/sdf]":"da6f48e0afd8ded2","blockDeviceMappings[/dev/xvda]":"35cca3170e9963a4","disableApiStop":"b5bea41b6c623f7c","disableApiTermination":"b5bea41b6c623f7c","ebsOptimized":"fcbcf165908dd18a","image":"b238722e1e50e56c","instanceInitiatedShutdownBehavior":"6f2be2fe58ca2ba4","instanceMarketOptions":"44136fa355b3678a","instanceProfile":"9ff7d28291c944e7","instanceType":"6e16e2ff035bac90","keyPair":"9ff7d28291c944e7","metadataOptions.httpProtocolIpv6":"f693b9deb860600f","metadataOptions.httpPutResponseHopLimit":"6b86b273ff34fce1","metadataOptions.instanceMetadataTags":"f693b9deb860600f","monitoring":"fcbcf165908dd18a","name":"a62a16095f69b206","securityGroups":"bb384b33898f2974","tagSpecifications":"5712179e0793c48a","userData":"36484f62683cb3d7"},"lists":["blockDeviceMappings","networkInterfaces"],"request":"6abb26a5238e92f6"}
---
kind: LaunchTemplate
spec: {"blockDeviceMappings":[{"deviceName":"/dev/xvda","ebs":{"deleteOnTermination":false,"encrypted":false,"iops":4000,"volumeSize":40,"volumeType":"io2"}},{"deviceName":"/dev/sdg","ebs":{"throughput":250,"volumeSize":50,"volumeType":"gp3"}}],"disableApiStop":false,"disableApiTermination":false,"ebsOptimized":true,"image":{"name":"al2023-ami-2023*-arm64","owner":"amazon"},"instanceInitiatedShutdownBehavior":"terminate","instanceMarketOptions":{"marketType":"spot","spotOptions":{"instanceInterruptionBehavior":"terminate","maxPrice":"0.05","spotInstanceType":"one-time"}},"instanceProfile":{},"instanceType":"t4g.medium","keyPair":{},"metadataOptions":{"httpProtocolIpv6":"enabled","httpPutResponseHopLimit":2,"instanceMetadataTags":"enabled"},"monitoring":true,"name":"example-workers-1","networkInterfaces":[{"associatePublicIpAddress":false,"deleteOnTermination":true,"deviceIndex":0,"securityGroups":[{"name":"workers-green"}]}],"securityGroups":[],"tagSpecifications":[{"resourceType":"instance","tags":{"role":"batch"}},{"resourceType":"volume","tags":{"backup":"never"}}],"userData":"#!/bin/sh\necho goodbye\n"}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"blockDeviceMappings[/dev/sdg]":"71be5cfc89b4f844","blockDeviceMappings[/dev/xvda]":"b1f1d120d6a8e31c","disableApiStop":"fcbcf165908dd18a","disableApiTermination":"fcbcf165908dd18a","ebsOptimized":"b5bea41b6c623f7c","image":"43168aa28915f239","instanceInitiatedShutdownBehavior":"69af7910652c11d2","instanceMarketOptions":"c1773e65b49e2275","instanceProfile":"12ae32cb1ec02d01","instanceType":"dd2557a7c1b23381","keyPair":"12ae32cb1ec02d01","metadataOptions.httpProtocolIpv6":"6e30bc5c15355679","metadataOptions.httpPutResponseHopLimit":"d4735e3a265e16ee","metadataOptions.instanceMetadataTags":"6e30bc5c15355679","monitoring":"b5bea41b6c623f7c","name":"a62a16095f69b206","networkInterfaces[0]":"5373854d3a974927","securityGroups":"4f53cda18c2baa0c","tagSpecifications":"9199e45ec195e017","userData":"4e274235e7dc36c9"},"lists":["blockDeviceMappings","networkInterfaces"],"request":"c030c46a8105c58b"}
---
kind: AutoScalingGroup
spec: {"capacityRebalance":false,"defaultCooldown":300,"defaultInstanceWarmup":30,"desiredCapacity":1,"healthCheckGracePeriod":60,"healthCheckType":"EC2","instanceRefresh":{"autoRollback":true,"maxHealthyPercentage":200,"minHealthyPercentage":100,"skipMatching":true},"launchTemplate":{"name":"fleet-small"},"maxInstanceLifetime":0,"maxSize":3,"minSize":1,"mixedInstancesPolicy":{"instancesDistribution":{"onDemandBaseCapacity":0,"onDemandPercentageAboveBaseCapacity":0,"spotAllocationStrategy":"price-capacity-optimized"},"overrides":[{"instanceType":"t3.small"},{"instanceType":"t3a.small"}]},"name":"example-fleet-1","propagatedTags":{"colour":"blue","role":"web"},"subnets":[{"name":"fleet-a"}],"targetGroupArns":["arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/public/0123456789abcdef"],"terminationPolicies":["OldestInstance"]}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"capacityRebalance":"fcbcf165908dd18a","defaultCooldown":"983bd614bb5afece","defaultInstanceWarmup":"624b60c58c9d8bfb","desiredCapacity":"6b86b273ff34fce1","healthCheckGracePeriod":"39fa9ec190eee7b6","healthCheckType":"822f3b012c494c20","launchTemplate":"016fe2da528f285b","launchTemplateVersion":"391552c099c101b1","maxInstanceLifetime":"5feceb66ffc86f38","maxSize":"4e07408562bedb8b","minSize":"6b86b273ff34fce1","mixedInstancesPolicy":"b5bea41b6c623f7c","mixedInstancesPolicy.instancesDistribution.onDemandBaseCapacity":"5feceb66ffc86f38","mixedInstancesPolicy.instancesDistribution.onDemandPercentageAboveBaseCapacity":"5feceb66ffc86f38","mixedInstancesPolicy.instancesDistribution.spotAllocationStrategy":"48a31ef7f9d11eed","mixedInstancesPolicy.overrides":"dd776eb38c3e9fb5","name":"b680e217bfa4c93c","propagatedTags[colour]":"3aae004f448787fc","propagatedTags[role]":"bde1489624c3f4f8","subnets":"5ab63e489aef84ee","targetGroupArns[arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/public/0123456789abcdef]":"fd011ada19af9e3b","terminationPolicies":"e2bf47f519e7e17e"},"lists":["targetGroupArns"],"request":"b4ac6cbca27543ad"}
---
kind: AutoScalingGroup
spec: {"capacityRebalance":true,"defaultCooldown":60,"defaultInstanceWarmup":90,"desiredCapacity":2,"healthCheckGracePeriod":120,"healthCheckType":"ELB","instanceRefresh":{"autoRollback":true,"maxHealthyPercentage":200,"minHealthyPercentage":100,"skipMatching":true},"launchTemplate":{"name":"fleet-large"},"maxInstanceLifetime":604800,"maxSize":4,"minSize":2,"mixedInstancesPolicy":{"instancesDistribution":{"onDemandBaseCapacity":1,"onDemandPercentageAboveBaseCapacity":100,"spotAllocationStrategy":"capacity-optimized"},"overrides":[{"instanceType":"t3.large"}]},"name":"example-fleet-1","propagatedTags":{"role":"api"},"subnets":[{"name":"fleet-a"},{"name":"fleet-b"}],"targetGroupArns":["arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/internal/fedcba9876543210"],"terminationPolicies":["OldestLaunchTemplate","Default"]}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"capacityRebalance":"b5bea41b6c623f7c","defaultCooldown":"39fa9ec190eee7b6","defaultInstanceWarmup":"69f59c273b6e669a","desiredCapacity":"d4735e3a265e16ee","healthCheckGracePeriod":"2abaca4911e68fa9","healthCheckType":"a86a9f44bef4b847","launchTemplate":"452262b76e639e24","launchTemplateVersion":"391552c099c101b1","maxInstanceLifetime":"70db42172addfe80","maxSize":"4b227777d4dd1fc6","minSize":"d4735e3a265e16ee","mixedInstancesPolicy":"b5bea41b6c623f7c","mixedInstancesPolicy.instancesDistribution.onDemandBaseCapacity":"6b86b273ff34fce1","mixedInstancesPolicy.instancesDistribution.onDemandPercentageAboveBaseCapacity":"ad57366865126e55","mixedInstancesPolicy.instancesDistribution.spotAllocationStrategy":"33a9bdfb50b6b4a0","mixedInstancesPolicy.overrides":"8f2b990e18b08b38","name":"b680e217bfa4c93c","propagatedTags[role]":"63e3a42fcd0c2bc3","subnets":"a4bc47fbc8bd63fe","targetGroupArns[arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/internal/fedcba9876543210]":"fd011ada19af9e3b","terminationPolicies":"3a4159b0bf4e6ed5"},"lists":["targetGroupArns"],"request":"aa856a7d82f1632d"}
---
kind: AutoScalingGroup
spec: {"launchTemplate":{"id":"lt-1"},"launchTemplateVersion":"$Latest","maxSize":1,"minSize":0,"mixedInstancesPolicy":{},"newInstancesProtectedFromScaleIn":true,"subnets":[{"name":"a"}]}
layout: {"defaultName":"web-main-63759f23ea","fixed":[],"hashes":{"launchTemplate":"4cd9562f79671500","launchTemplateVersion":"b18926be3c7c006f","maxSize":"6b86b273ff34fce1","minSize":"5feceb66ffc86f38","mixedInstancesPolicy":"fcbcf165908dd18a","newInstancesProtectedFromScaleIn":"b5bea41b6c623f7c","subnets":"859ea2e3eb4b05e7"},"lists":[],"request":"66a276d3f0b1a3a3"}
---
kind: Bucket
spec: {"corsRules":[{"allowedMethods":["PUT","GET"],"allowedOrigins":["https://shop.example.com"],"maxAgeSeconds":600}],"encryption":{"blockedEncryptionTypes":["SSE-C"],"bucketKeyEnabled":false,"kmsMasterKeyId":"","sseAlgorithm":"AES256"},"lifecycle":{"rules":[{"abortIncompleteMultipartUpload":{"daysAfterInitiation":7},"id":"tidy","noncurrentVersionExpiration":{"newerNoncurrentVersions":3,"noncurrentDays":30}},{"filter":{"objectSizeGreaterThan":1048576,"prefix":"originals/"},"id":"archive","transitions":[{"days":90,"storageClass":"GLACIER_IR"}]}]},"logging":{"targetBucket":{"name":"uploads-logs"},"targetPrefix":"uploads/"},"name":"stayput-example-uploads-1","notifications":{"eventBridge":true},"objectOwnership":"BucketOwnerEnforced","policy":{"Statement":[{"Action":"s3:*","Condition":{"Bool":{"aws:SecureTransport":false}},"Effect":"Deny","Principal":"*","Resource":{"arnOf":{"kind":"Bucket","name":"uploads"},"suffix":"/*"}}],"Version":"2012-10-17"},"publicAccessBlock":{"blockPublicAcls":true,"blockPublicPolicy":true,"ignorePublicAcls":true,"restrictPublicBuckets":true},"replication":{"role":{"arnOf":{"kind":"IamRole","name":"uploads-copy"}},"rules":[{"destination":{"bucket":{"arnOf":{"kind":"Bucket","name":"uploads-copy"}},"storageClass":"STANDARD_IA"},"filter":{"prefix":"originals/"},"id":"originals"}]},"versioning":"Enabled","website":{"enabled":false}}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"corsRules":"c2100fd8f6743361","encryption.blockedEncryptionTypes":"9c2a7a312f8687f0","encryption.bucketKeyEnabled":"fcbcf165908dd18a","encryption.kmsMasterKeyId":"12ae32cb1ec02d01","encryption.sseAlgorithm":"ee4d988b036bd80f","lifecycle.rules[archive]":"beea13ff3e36cc27","lifecycle.rules[tidy]":"51371ecaf0f37d95","logging":"24a25cc4175fee4b","name":"d9f4988a2e094a79","notifications":"e616e1d0c6c3e624","objectOwnership":"858a2e809936ddc3","policy":"ba18b9dac41ac178","publicAccessBlock.blockPublicAcls":"b5bea41b6c623f7c","publicAccessBlock.blockPublicPolicy":"b5bea41b6c623f7c","publicAccessBlock.ignorePublicAcls":"b5bea41b6c623f7c","publicAccessBlock.restrictPublicBuckets":"b5bea41b6c623f7c","replication":"2a1773e23052038a","versioning":"847ced6ca02b7849","website":"44136fa355b3678a"},"lists":["lifecycle.rules"],"request":"e6fa7a390b0fab27"}
---
kind: Bucket
spec: {"corsRules":[{"allowedHeaders":["*"],"allowedMethods":["GET"],"allowedOrigins":["*"],"exposeHeaders":["ETag"],"id":"anyone"}],"encryption":{"blockedEncryptionTypes":[],"bucketKeyEnabled":true,"kmsMasterKeyId":"alias/uploads","sseAlgorithm":"aws:kms"},"lifecycle":{"rules":[{"abortIncompleteMultipartUpload":{"daysAfterInitiation":1},"id":"tidy"},{"expiration":{"days":14},"filter":{"tags":{"state":"draft"}},"id":"drafts"}],"transitionDefaultMinimumObjectSize":"varies_by_storage_class"},"logging":{"partitionDateSource":"DeliveryTime","targetBucket":{"name":"uploads-logs"},"targetPrefix":"by-day/"},"name":"stayput-example-uploads-1","notifications":{"eventBridge":false},"objectOwnership":"BucketOwnerPreferred","policy":{"Statement":[{"Action":"s3:*","Condition":{"NumericLessThan":{"s3:TlsVersion":"1.3"}},"Effect":"Deny","Principal":"*","Resource":{"arnOf":{"kind":"Bucket","name":"uploads"},"suffix":"/*"}}],"Version":"2012-10-17"},"publicAccessBlock":{"blockPublicAcls":false,"blockPublicPolicy":false,"ignorePublicAcls":false,"restrictPublicBuckets":false},"replication":{"rules":[]},"versioning":"Suspended","website":{"enabled":true,"errorDocument":"missing.html","indexDocument":"index.html","routingRules":[{"condition":{"keyPrefixEquals":"old/"},"redirect":{"httpRedirectCode":"302","replaceKeyPrefixWith":"new/"}}]}}
layout: {"defaultName":"web-main-63759f23ea","fixed":["name"],"hashes":{"corsRules":"6edbc9b1c3cee048","encryption.blockedEncryptionTypes":"4f53cda18c2baa0c","encryption.bucketKeyEnabled":"b5bea41b6c623f7c","encryption.kmsMasterKeyId":"9a90f1eb9e875d94","encryption.sseAlgorithm":"70b1508c786aedd6","lifecycle.rules[drafts]":"f746a8772ee6ed23","lifecycle.rules[tidy]":"f10150165ce98776","lifecycle.transitionDefaultMinimumObjectSize":"521ffe05992678cf","logging":"90626dec32b5da70","name":"d9f4988a2e094a79","notifications":"44136fa355b3678a","objectOwnership":"823b2c17d27b1cdb","policy":"24f1cf984fd020c2","publicAccessBlock.blockPublicAcls":"fcbcf165908dd18a","publicAccessBlock.blockPublicPolicy":"fcbcf165908dd18a","publicAccessBlock.ignorePublicAcls":"fcbcf165908dd18a","publicAccessBlock.restrictPublicBuckets":"fcbcf165908dd18a","replication":"44136fa355b3678a","versioning":"b93c433da2e88930","website":"d565869cf8120ed0"},"lists":["lifecycle.rules"],"request":"096a804b644b33e5"}
---
kind: Bucket
spec: {"logging":{"enabled":false},"objectLock":{"enabled":true},"policy":"","versioning":"Enabled"}
layout: {"defaultName":"web-main-63759f23ea","fixed":[],"hashes":{"logging":"44136fa355b3678a","objectLock":"26b3426b2593763c","policy":"44136fa355b3678a","versioning":"847ced6ca02b7849"},"lists":[],"request":"7fed85c52bfb054f"}
---
kind: IamPolicy
spec: {"description":"Publish the shop's metrics","name":"publish-metrics-1","path":"/web/","policyDocument":{"Statement":[{"Action":"cloudwatch:PutMetricData","Condition":{"StringEquals":{"cloudwatch:namespace":"shop"}},"Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}
layout: {"defaultName":"web-main-a51ff1b915","fixed":["description","name","path"],"hashes":{"description":"e2631d05f8a2635f","name":"63e86f0523f0eb1c","path":"fec67745bc01d98c","policyDocument":"e58207351a6b2f27"},"lists":[],"request":"71628a0ff1cd0c44"}
---
kind: IamPolicy
spec: {"description":"Publish the shop's metrics","name":"publish-metrics-1","path":"/web/","policyDocument":{"Statement":[{"Action":["cloudwatch:PutMetricData","cloudwatch:ListMetrics"],"Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}}
layout: {"defaultName":"web-main-a51ff1b915","fixed":["description","name","path"],"hashes":{"description":"e2631d05f8a2635f","name":"63e86f0523f0eb1c","path":"fec67745bc01d98c","policyDocument":"37c112a8b05063a4"},"lists":[],"request":"8059b1d1059dfeb7"}
---
kind: IamRole
spec: {"assumeRolePolicyDocument":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":"ec2.amazonaws.com"}}],"Version":"2012-10-17"},"description":"The shop's web servers","inlinePolicies":{"logs":{"Statement":[{"Action":["logs:CreateLogStream","logs:PutLogEvents"],"Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"},"traces":"{\n  \"Version\": \"2012-10-17\",\n  \"Statement\": {\"Effect\": \"Allow\", \"Action\": \"xray:PutTraceSegments\", \"Resource\": \"*\"}\n}\n"},"managedPolicyArns":[{"arnOf":{"kind":"IamPolicy","name":"web-metrics"}}],"maxSessionDuration":7200,"name":"web-servers-1","path":"/web/","permissionsBoundary":"arn:aws:iam::aws:policy/PowerUserAccess"}
layout: {"defaultName":"web-main-2320b4d669","fixed":["name","path"],"hashes":{"assumeRolePolicyDocument":"eb54f2b2232042ba","description":"844d4cfbd15c9c01","inlinePolicies[logs]":"beab88096faf8b19","inlinePolicies[traces]":"d4121ad9ec5f3705","managedPolicyArns[arn:aws:stored:::web-metrics]":"fd011ada19af9e3b","maxSessionDuration":"3c5d8ca315f8c36d","name":"0a2ce9c89d5bdb18","path":"fec67745bc01d98c","permissionsBoundary":"9d17b74b3d3887a3"},"lists":["managedPolicyArns"],"request":"af19eb66c754ac68"}
---
kind: IamRole
spec: {"assumeRolePolicyDocument":{"Statement":[{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"Service":["ec2.amazonaws.com","ecs-tasks.amazonaws.com"]}}],"Version":"2012-10-17"},"description":"The shop's web servers and tasks","inlinePolicies":{"logs":{"Statement":[{"Action":"logs:PutLogEvents","Effect":"Allow","Resource":"*"}],"Version":"2012-10-17"}},"managedPolicyArns":[],"maxSessionDuration":3600,"name":"web-servers-1","path":"/web/","permissionsBoundary":""}
layout: {"defaultName":"web-main-2320b4d669","fixed":["name","path"],"hashes":{"assumeRolePolicyDocument":"ecc4b182222eeae1","description":"66eb989003b7b3e7","inlinePolicies[logs]":"20d32b0aed8de997","maxSessionDuration":"8b34042b7a96b3ba","name":"0a2ce9c89d5bdb18","path":"fec67745bc01d98c","permissionsBoundary":"12ae32cb1ec02d01"},"lists":["managedPolicyArns"],"request":"29530727233e7abe"}
---
kind: IamRole
spec: {"assumeRolePolicyDocument":{"Statement":{"Action":"sts:AssumeRole","Effect":"Allow","Principal":{"AWS":"arn:aws:iam::111122223333:root"}}},"inlinePolicies":{"none":""}}
layout: {"defaultName":"web-main-63759f23ea","fixed":[],"hashes":{"assumeRolePolicyDocument":"f92da8f0ae49b854","inlinePolicies[none]":"44136fa355b3678a"},"lists":[],"request":"027853a9b3014f02"}
---
kind: InstanceProfile
spec: {"name":"web-servers-1","path":"/web/","role":{"name":"web"}}
layout: {"defaultName":"web-main-2320b4d669","fixed":["name","path"],"hashes":{"name":"0a2ce9c89d5bdb18","path":"fec67745bc01d98c","role":"ffcf2655e0af6071"},"lists":[],"request":"c87c2f2bc1e60137"}
---
kind: InstanceProfile
spec: {"name":"web-servers-1","path":"/web/","role":{"name":"web-next"}}
layout: {"defaultName":"web-main-2320b4d669","fixed":["name","path"],"hashes":{"name":"0a2ce9c89d5bdb18","path":"fec67745bc01d98c","role":"9f13e61dbd2449ff"},"lists":[],"request":"42a8eeca91da289f"}
